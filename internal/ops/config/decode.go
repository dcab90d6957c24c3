package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/robfig/cron/v3"

	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/base/userdate"
)

// The library parses the file, and this code fills the structs. The library's own decoder cannot
// choose a table's struct by its type key, and it lets a key in the wrong case through.

// A field is where one key's value goes.
type field struct {
	value  reflect.Value
	isPath bool
}

// fields maps each key that a table may have to its field.
type fields map[string]field

// fieldsOf collects the tagged fields of some pointers to structs. [sourcetype.Config] has the rules.
func (t table) fieldsOf(structs ...any) fields {
	all := fields{}
	for _, pointer := range structs {
		for declared, value := range reflect.ValueOf(pointer).Elem().Fields() {
			key, option, _ := strings.Cut(declared.Tag.Get("toml"), ",")
			if key == "" {
				continue
			}
			if secret, ok := reflect.TypeAssert[*sourcetype.Secret](value.Addr()); ok {
				secret.Name = t.prefix + key
				all[key+"_env"] = field{value: reflect.ValueOf(&secret.Variable).Elem()}
				all[key+"_file"] = field{value: reflect.ValueOf(&secret.File).Elem(), isPath: true}
			} else {
				all[key] = field{value: value, isPath: option == "path"}
			}
		}
	}
	return all
}

func (f fields) has(key string) bool { return f[key].value.IsValid() }

// decode stores each of the table's values in its field, and stops at the first mistake.
func (t table) decode(into fields) error {
	for _, key := range t.keys() {
		if !into.has(key) {
			return t.unknownKey(key, into)
		}
		if stem, ok := strings.CutSuffix(key, "_file"); ok && into.has(stem+"_env") && t.Has(stem+"_env") {
			return t.Errorf(key, "both %s_env and %[1]s_file are set; remove one", stem)
		}
		if err := t.decodeKey(key, into[key]); err != nil {
			return err
		}
	}
	return nil
}

func (t table) unknownKey(key string, known fields) error {
	switch {
	case known.has(key + "_env"):
		return t.Errorf(key, "unknown key %q; a secret stays out of this file, so use %[1]s_env or %[1]s_file", key)
	case len(known) == 0:
		return t.Errorf(key, "unknown key %q; remove it", key)
	}
	return t.Errorf(key, "unknown key %q; %s", key, suggest(key, slices.Sorted(maps.Keys(known))))
}

func (t table) decodeKey(key string, into field) error {
	if !takesTable(into.value) {
		if err := t.setValue(into, t.values[key]); err != nil {
			return t.Errorf(key, "%v", err)
		}
		return nil
	}
	if _, ok := t.values[key].(map[string]any); !ok {
		return t.Errorf(key, "%v", wrongType(`a table, as in { name = "value" }`))
	}
	return t.sub(key).decodeTable(into)
}

func takesTable(v reflect.Value) bool {
	return v.Kind() == reflect.Map || v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]()
}

// decodeTable fills a struct or a map. A field of the type table gets t as it is, to be decoded later.
func (t table) decodeTable(into field) error {
	switch {
	case into.value.Type() == reflect.TypeFor[table]():
		into.value.Set(reflect.ValueOf(t))
		return nil
	case into.value.Kind() == reflect.Struct:
		return t.decode(t.fieldsOf(into.value.Addr().Interface()))
	}
	into.value.Set(reflect.MakeMap(into.value.Type()))
	for _, key := range t.keys() {
		element := field{value: reflect.New(into.value.Type().Elem()).Elem(), isPath: into.isPath}
		if err := t.decodeKey(key, element); err != nil {
			return err
		}
		into.value.SetMapIndex(reflect.ValueOf(key), element.value)
	}
	return nil
}

// setValue stores anything but a table.
func (t table) setValue(into field, value any) (err error) {
	switch target := into.value.Addr().Interface().(type) {
	case *time.Time:
		*target, err = toDate(value)
	case *time.Duration:
		*target, err = fromText(value, parseDuration)
	case **time.Location:
		*target, err = fromText(value, parseZone)
	case *cron.Schedule:
		*target, err = fromText(value, parseSchedule)
	case *string:
		*target, err = fromText(value, func(text string) (string, error) { return text, nil })
		if into.isPath {
			*target = resolvePath(t.file, *target)
		}
	case *float64:
		*target, err = toNumber(value)
	case *bool:
		var ok bool
		*target, ok = value.(bool)
		if !ok {
			err = wrongType("true or false")
		}
	default:
		if into.value.Kind() == reflect.Slice {
			return t.setList(into, value)
		}
		return setInteger(into.value, value)
	}
	return err
}

func (t table) setList(into field, value any) error {
	list, ok := value.([]any)
	if !ok {
		return wrongType(`a list, as in ["a", "b"]`)
	}
	into.value.Set(reflect.MakeSlice(into.value.Type(), len(list), len(list)))
	for i, item := range list {
		if err := t.setValue(field{value: into.value.Index(i), isPath: into.isPath}, item); err != nil {
			return err
		}
	}
	return nil
}

func setInteger(into reflect.Value, value any) error {
	n, ok := value.(int64)
	switch {
	case !into.CanInt() && !into.CanUint():
		return fmt.Errorf("the source type declares this key as a %s, which Skein cannot read; report that to its author", into.Type())
	case !ok:
		return wrongType("a number without quotes")
	case into.CanInt() && !into.OverflowInt(n):
		into.SetInt(n)
	case into.CanUint() && n >= 0 && !into.OverflowUint(uint64(n)):
		into.SetUint(uint64(n))
	default:
		return errors.New("the number is out of range; check it")
	}
	return nil
}

func toNumber(value any) (float64, error) {
	switch value := value.(type) {
	case float64:
		return value, nil
	case int64:
		return float64(value), nil
	}
	return 0, wrongType("a number without quotes")
}

func wrongType(wanted string) error {
	return errors.New("the value has the wrong type; write " + wanted)
}

// fromText parses a value that must be a string.
func fromText[T any](value any, parse func(string) (T, error)) (T, error) {
	text, ok := value.(string)
	if !ok {
		var none T
		return none, wrongType("text in quotes")
	}
	return parse(text)
}

// toDate takes one of TOML's dates, or a date in quotes. No zone means UTC.
func toDate(value any) (time.Time, error) {
	switch value := value.(type) {
	case time.Time:
		return value, nil
	case toml.LocalDate:
		return value.AsTime(time.UTC), nil
	case toml.LocalDateTime:
		return value.AsTime(time.UTC), nil
	case string:
		period, err := userdate.Parse(value, time.UTC)
		return period.Start, err
	}
	return time.Time{}, wrongType("a date, as in 2026-03-31")
}

func parseDuration(text string) (time.Duration, error) {
	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return 0, fmt.Errorf(`%q is no length of time; write it like "30s", "90m" or "24h"`, text)
	}
	return length, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`%q is no time zone; write it like "Europe/Berlin" or "Local"`, name)
	}
	return zone, nil
}
