// Package review is the prompt that every server in the benchmark serves.
// prompts/review.j2 is the same prompt as a template.
package review

// Name is the prompt's name.
const Name = "review"

// Text renders the prompt.
func Text(arguments map[string]string) string {
	text := "Review this " + arguments["language"] + " code."
	if focus := arguments["focus"]; focus != "" {
		text += " Look most closely at " + focus + "."
	}
	return text + "\n\n<code>\n" + arguments["code"] + "\n</code>"
}
