package sqlite

import "golang.org/x/sys/windows"

func diskOf(folder string) (d disk, _ error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return d, err
	}
	err = windows.GetDiskFreeSpaceEx(name, &d.free, &d.total, nil)
	return d, err
}
