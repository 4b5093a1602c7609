package telegram

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

var tags = []string{
	"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "span",
	"tg-spoiler", "a", "tg-emoji", "code", "pre", "blockquote",
}

// parseHTML returns the text that a reader sees. As the reference asks, tags
// must be known and balanced, and the only named entities are XML's.
func parseHTML(source string) (string, error) {
	var text strings.Builder
	decoder := xml.NewDecoder(strings.NewReader(source))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if !slices.Contains(tags, token.Name.Local) {
				return "", fmt.Errorf("unsupported start tag %q", token.Name.Local)
			}
		}
	}
}
