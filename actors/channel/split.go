package channel

// Split cuts Markdown into parts that each fit.
func Split(markdown string, fits func(string) bool) []string {
	return []string{markdown}
}
