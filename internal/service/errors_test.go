package service

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/skein/skein/internal/base/usererr"
)

func TestWhatARemoteCallerIsToldOfAnError(t *testing.T) {
	mistake := usererr.New(usererr.Conflict, "try later")
	failure := errors.New("disk /srv is full")
	for _, tc := range []struct {
		err  error
		want *usererr.Error
	}{
		{failure, nil},
		{mistake, &usererr.Error{Kind: usererr.Conflict, Message: "try later"}},
		{fmt.Errorf("memory 2: %w", mistake), &usererr.Error{Kind: usererr.Conflict, Message: "memory 2: try later"}},
		{fmt.Errorf("close: %w", errors.Join(mistake, failure)), &usererr.Error{Kind: usererr.Conflict, Message: "try later"}},
	} {
		if got := Mistake(tc.err); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("Mistake(%q) = %v, want %v", tc.err, got, tc.want)
		}
	}
}
