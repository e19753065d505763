package rules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/promptcell/promptcell/sdk/spell"
	"github.com/promptcell/promptcell/sdk/wire"
)

type rule struct {
	*wire.Argument
	pattern  *regexp.Regexp
	fallback string // Default, in its plain form
}

func (r *rule) compile() error {
	if err := cmp.Or(r.checkType(), r.checkBounds(), r.compilePattern()); err != nil {
		return err
	}
	for _, choice := range r.Enum {
		if choice == "" {
			return errors.New("an enum value is empty, and an empty value counts as absent")
		}
		if _, need := r.admitForm(choice); need != "" {
			return errors.New("an enum value " + need)
		}
	}
	if r.Default == "" {
		return nil
	}
	var need string
	if r.fallback, need = r.admit(r.Default); need != "" {
		return errors.New("the default " + need)
	}
	return nil
}

func (r *rule) checkType() error {
	switch r.Type {
	case "", wire.String, wire.Integer, wire.Number, wire.Boolean:
		return nil
	}
	return fmt.Errorf("the type %s is not string, integer, number or boolean%s",
		wire.Quote(string(r.Type)), spell.Hint(string(r.Type), []string{"string", "integer", "number", "boolean"}))
}

func (r *rule) checkBounds() error {
	for _, bound := range [...]*float64{r.Min, r.Max} {
		switch {
		case bound == nil:
		case r.Type != wire.Integer && r.Type != wire.Number:
			return errors.New("min and max need the type integer or number; max_length bounds a string")
		case math.IsNaN(*bound) || math.IsInf(*bound, 0):
			return errors.New("min and max must be finite")
		}
	}
	switch {
	case r.MaxLength < 0:
		return errors.New("max_length is negative")
	case r.Min == nil || r.Max == nil:
	case *r.Min > *r.Max:
		return fmt.Errorf("min (%s) is greater than max (%s)", formatBound(*r.Min), formatBound(*r.Max))
	case r.Type == wire.Integer && math.Ceil(*r.Min) > *r.Max:
		return errors.New("no integer lies between min and max")
	}
	return nil
}

func (r *rule) compilePattern() (err error) {
	if r.Pattern == "" {
		return nil
	}
	// Alone first, or `a)|(b` would pass and escape the anchors.
	if _, err = regexp.Compile(r.Pattern); err == nil {
		r.pattern, err = regexp.Compile(`\A(?:` + r.Pattern + `)\z`)
	}
	if err != nil {
		return fmt.Errorf("the pattern is not valid RE2: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return nil
}

// admit returns a value's plain form, or else what it must be.
func (r *rule) admit(value string) (plain, need string) {
	plain, need = r.admitForm(value)
	if need != "" || len(r.Enum) == 0 {
		return plain, need
	}
	for _, choice := range r.Enum {
		if choice == plain || r.isSameTyped(choice, plain) {
			return plain, ""
		}
	}
	need = "must be one of " + listChoices(r.Enum) + r.instead(value)
	if !r.Sensitive {
		need += spell.Hint(value, r.Enum)
	}
	return "", need
}

func (r *rule) isSameTyped(choice, plain string) bool {
	if r.Type == wire.Number {
		a, _ := parseNumber(choice)
		b, _ := parseNumber(plain)
		return a == b
	}
	choice, _ = r.admitType(choice)
	return choice == plain
}

func (r *rule) admitForm(value string) (plain, need string) {
	if r.MaxLength > 0 && len(value) > r.MaxLength && utf8.RuneCountInString(value) > r.MaxLength {
		return "", "must be at most " + strconv.Itoa(r.MaxLength) + " characters long"
	}
	if plain, need = r.admitType(value); need != "" {
		return "", need + r.instead(value)
	}
	if r.pattern != nil && !r.pattern.MatchString(value) {
		return "", "must match the pattern " + quotePattern(r.Pattern) + r.instead(value)
	}
	return plain, ""
}

func (r *rule) admitType(value string) (plain, need string) {
	switch r.Type {
	case wire.Integer:
		n, err := strconv.ParseInt(value, 10, 64)
		if errors.Is(err, strconv.ErrRange) {
			return "", "must be an integer that fits in 64 bits"
		} else if err != nil {
			return "", "must be an integer"
		}
		return strconv.FormatInt(n, 10), r.admitRange(func(bound float64) int { return compareInteger(n, bound) })
	case wire.Number:
		x, ok := parseNumber(value)
		if !ok {
			return "", "must be a number"
		}
		return value, r.admitRange(func(bound float64) int { return cmp.Compare(x, bound) })
	case wire.Boolean:
		if len(value) <= len("false") {
			if plain = strings.ToLower(value); plain == "true" || plain == "false" {
				return plain, ""
			}
		}
		return "", "must be true or false"
	}
	return value, ""
}

func (r *rule) admitRange(compare func(bound float64) int) (need string) {
	switch {
	case r.Min != nil && compare(*r.Min) < 0:
		return "must be at least " + formatBound(*r.Min)
	case r.Max != nil && compare(*r.Max) > 0:
		return "must be at most " + formatBound(*r.Max)
	}
	return ""
}

// compareInteger stays exact beyond 2^53, where float64(n) rounds.
func compareInteger(n int64, bound float64) int {
	if order := cmp.Compare(float64(n), bound); order != 0 {
		return order
	}
	if bound >= math.MaxInt64 {
		return -1
	}
	return cmp.Compare(n, int64(bound))
}

// parseNumber takes decimal notation only: ParseFloat alone also takes NaN, Inf and hexadecimal.
func parseNumber(text string) (float64, bool) {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil
}

func (r *rule) instead(value string) string {
	if r.Sensitive {
		return ""
	}
	return ", not " + wire.Quote(value)
}

func formatBound(x float64) string {
	if math.Abs(x) >= 1e21 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// quotePattern keeps backslashes single where one line allows it.
func quotePattern(pattern string) string {
	if len(pattern) <= 200 && strconv.CanBackquote(pattern) {
		return "`" + pattern + "`"
	}
	return wire.Quote(pattern)
}

func listChoices(choices []string) string {
	const most = 12
	quoted := make([]string, min(len(choices), most))
	for i := range quoted {
		quoted[i] = wire.Quote(choices[i])
	}
	list := strings.Join(quoted, ", ")
	if len(choices) > most {
		list += fmt.Sprintf(" and %d more", len(choices)-most)
	}
	return list
}
