package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// secret reads the setting called name from the variable or the file named for it.
// No error repeats the variable's name, which may be the secret, pasted by mistake.
func secret(name, variable, file string) (string, error) {
	value := os.Getenv(variable)
	if variable != "" && value == "" {
		return "", fmt.Errorf("%s_env names a variable that is not set; export it, and put its name, not its value, in the config", name)
	}
	if file == "" {
		return value, nil
	}
	content, err := readText(file)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return "", fmt.Errorf("%s_file cannot be read: %w; check its path and permissions", name, pathErr.Err)
	}
	value = strings.TrimRight(string(content), "\r\n")
	if err == nil && value == "" {
		err = fmt.Errorf("%s_file is empty; put the secret in it", name)
	}
	return value, err
}
