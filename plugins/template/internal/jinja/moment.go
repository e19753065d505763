package jinja

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mitsuhiko/minijinja/minijinja-go/v2/value"
)

// Moment returns a time as a value. It prints in RFC 3339, and has the attributes and
// methods of Python's datetime that templates use most.
func Moment(t time.Time) Value { return value.FromObject(moment{t}) }

type moment struct{ time time.Time }

func (m moment) String() string { return m.time.Format(time.RFC3339) }

func (m moment) GetAttr(name string) Value {
	switch t := m.time; name {
	case "year":
		return integer(int64(t.Year()))
	case "month":
		return integer(int64(t.Month()))
	case "day":
		return integer(int64(t.Day()))
	case "hour":
		return integer(int64(t.Hour()))
	case "minute":
		return integer(int64(t.Minute()))
	case "second":
		return integer(int64(t.Second()))
	}
	return value.Undefined()
}

func (m moment) method(c *Call) (Value, bool) {
	switch c.name {
	case "strftime":
		return str(m.strftime(c, Text(c.Bind(1, "format")[0]))), true
	case "isoformat":
		return str(m.String()), true
	case "date":
		return str(m.time.Format(time.DateOnly)), true
	case "weekday":
		return integer(int64(m.time.Weekday()+6) % 7), true
	case "timestamp":
		return integer(m.time.Unix()), true
	}
	return c.stringMethod(str(m.String()))
}

func (m moment) strftime(c *Call, format string) string {
	var out strings.Builder
	for {
		text, rest, found := strings.Cut(format, "%")
		if out.WriteString(text); !found {
			return out.String()
		}
		rest, unpadded := strings.CutPrefix(rest, "-")
		field := m.field(rest[:min(1, len(rest))])
		if field == "" {
			c.Fail("knows %%Y %%y %%m %%d %%e %%j %%H %%I %%M %%S %%p %%A %%a %%B %%b %%F %%T %%V %%s %%z %%Z and %%%%")
		}
		for unpadded && len(field) > 1 && (field[0] == '0' || field[0] == ' ') {
			field = field[1:]
		}
		out.WriteString(field)
		format = rest[1:]
	}
}

func (m moment) field(letter string) string {
	const layouts = "Y=2006,y=06,m=01,d=02,e=_2,j=002,H=15,I=03,M=04,S=05,p=PM,A=Monday,a=Mon,B=January,b=Jan," +
		"F=2006-01-02,T=15:04:05,z=-0700,Z=MST,%=%"
	for entry := range strings.SplitSeq(layouts, ",") {
		if entry[:1] == letter {
			return m.time.Format(entry[2:])
		}
	}
	switch letter {
	case "s":
		return strconv.FormatInt(m.time.Unix(), 10)
	case "V":
		_, week := m.time.ISOWeek()
		return fmt.Sprintf("%02d", week)
	}
	return ""
}
