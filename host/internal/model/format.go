package model

import "fmt"

// CheckFormat refuses a stored format that is not from 1 to newest.
func CheckFormat(what string, format, newest int) error {
	switch {
	case format > newest:
		return fmt.Errorf("the %s has format %d and this promptcell reads up to %d; upgrade promptcell", what, format, newest)
	case format < 1:
		return fmt.Errorf("the %s does not state its format", what)
	}
	return nil
}
