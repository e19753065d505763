package module_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryDocumentedNameIsKnown(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/templates.md")
	if err != nil {
		t.Fatal(err)
	}
	for row, use := range map[string]string{
		"Functions": "NAME()", "Text filters": "1 | NAME", "List filters": "1 | NAME", "Other filters": "1 | NAME",
		"Tests": "1 is NAME", "String methods": "'a'.NAME()",
	} {
		_, line, _ := strings.Cut(string(page), "\n| "+row+" |")
		line, _, _ = strings.Cut(line, "\n")
		names := regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(line, -1)
		if len(names) == 0 {
			t.Errorf("no names under %s", row)
		}
		for _, name := range names {
			got := show(load("p.j2", "{{ "+strings.Replace(use, "NAME", name[1], 1)+" }}", nil).render(nil))
			if strings.Contains(got, "unknown") || strings.Contains(got, "no method") || strings.Contains(got, "syntax") {
				t.Errorf("%s: %s", name[1], got)
			}
		}
	}
}
