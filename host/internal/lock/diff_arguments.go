package lock

import (
	"cmp"
	"slices"

	"github.com/promptcell/promptcell/sdk/wire"
)

func (c *comparison) arguments(old, now []argument) {
	var order []int // of the arguments that stay, as they were
	for i := range now {
		a := &now[i]
		switch at := indexOf(old, a.Name); {
		case at >= 0:
			order = append(order, at)
			c.argument(&old[at], a)
		case a.mustBeGiven():
			c.add(Breaking, "the required argument %s was added", wire.Quote(a.Name))
		default:
			c.add(Compatible, "the optional argument %s was added", wire.Quote(a.Name))
		}
	}
	for _, a := range old {
		if indexOf(now, a.Name) < 0 {
			c.add(Breaking, "the argument %s was removed", wire.Quote(a.Name))
		}
	}
	if !slices.IsSorted(order) {
		c.add(Compatible, "the arguments are in another order, which matters to clients that fill them by position")
	}
}

func indexOf(arguments []argument, name string) int {
	return slices.IndexFunc(arguments, func(a argument) bool { return a.Name == name })
}

func (a *argument) mustBeGiven() bool { return a.Required && a.Default == "" }

func (c *comparison) argument(old, now *argument) {
	subject := "argument " + wire.Quote(now.Name)
	its := subject + ": "
	c.flag(Breaking, Compatible, subject, "required", old.mustBeGiven(), now.mustBeGiven())
	c.flag(Compatible, Compatible, subject, "sensitive", old.Sensitive, now.Sensitive)
	c.rules(its, old, now)
	c.text(TextOnly, its+"the title", old.Title, now.Title)
	c.text(TextOnly, its+"the description", old.Description, now.Description)
	if !slices.Equal(old.Suggestions, now.Suggestions) {
		c.add(TextOnly, "%sthe suggestions changed", its)
	}
	// A diff ends up in the logs of a build, so it does not quote what is sensitive.
	if !old.Sensitive && !now.Sensitive {
		c.text(Compatible, its+"the default", old.Default, now.Default)
	} else if old.Default != now.Default {
		c.add(Compatible, "%sthe default changed", its)
	}
}

func (c *comparison) rules(its string, old, now *argument) {
	from, to := cmp.Or(old.Type, wire.String), cmp.Or(now.Type, wire.String)
	// A typed enum takes any spelling of its values, such as "+1", and one of strings does not.
	looser := to == wire.String && len(now.Enum) == 0 || from == wire.Integer && to == wire.Number
	c.text(breakingIf(!looser), its+"the type", string(from), string(to))
	// Whether one pattern accepts all that another does is not worked out.
	c.text(breakingIf(now.Pattern != ""), its+"the pattern", old.Pattern, now.Pattern)
	c.enum(its, old, now)
	c.bound(its+"max_length", lengthBound(old.MaxLength), lengthBound(now.MaxLength), -1)
	c.bound(its+"min", old.Min, now.Min, +1)
	c.bound(its+"max", old.Max, now.Max, -1)
}

func breakingIf(tighter bool) Class {
	if tighter {
		return Breaking
	}
	return Compatible
}

func (c *comparison) enum(its string, old, now *argument) {
	switch {
	case slices.Equal(old.Enum, now.Enum):
	case len(now.Enum) == 0:
		c.add(Compatible, "%sthe enum was removed", its)
	case len(old.Enum) == 0:
		c.add(Breaking, "%san enum was added", its)
	case old.Sensitive || now.Sensitive:
		c.add(breakingIf(len(missing(old.Enum, now.Enum)) > 0), "%sthe enum changed", its)
	default:
		c.set(Compatible, Breaking, its+"the enum value", old.Enum, now.Enum)
	}
}

func lengthBound(length int) *float64 {
	if length == 0 {
		return nil
	}
	return new(float64(length))
}

// bound takes the direction, +1 or -1, in which the bound gets tighter.
func (c *comparison) bound(what string, old, now *float64, tighter int) {
	switch {
	case old == nil && now == nil:
	case old == nil:
		c.add(Breaking, "%s is now %s", what, number(*now))
	case now == nil:
		c.add(Compatible, "%s was removed", what)
	case *old != *now:
		c.add(breakingIf(cmp.Compare(*now, *old) == tighter), "%s changed from %s to %s", what, number(*old), number(*now))
	}
}
