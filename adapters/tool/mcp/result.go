package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// describe puts a result into words.
func describe(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		parts = append(parts, describePart(content))
	}
	if exact, ok := result.StructuredContent.(string); ok { // see keepExact
		if data := plainJSON(exact); !repeats(data, parts, result.Content) {
			parts = append(parts, data)
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), "(no content)")
}

// repeats tells whether the content already says all that the structured data does.
func repeats(data string, parts []string, content []sdk.Content) bool {
	if len(parts) == 0 {
		return false
	}
	forms := []string{data}
	// Common frameworks wrap a tool's plain answer in an object of one field.
	var wrapper map[string]json.RawMessage
	if json.Unmarshal([]byte(data), &wrapper) == nil && len(wrapper) == 1 {
		for _, field := range []string{"result", "content"} {
			if inner, ok := wrapper[field]; ok {
				forms = append(forms, string(inner))
			}
		}
	}
	says := func(text string) bool {
		return slices.Contains(forms, plainJSON(text)) || slices.Contains(forms, encode(text))
	}
	return slices.ContainsFunc(parts, says) || says(encode(content))
}

// plainJSON writes JSON in one way, with every digit and without needless
// escapes, which would hide a secret from redaction. Other text is unchanged.
func plainJSON(text string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return text
	}
	return encode(value)
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came as JSON
	return strings.TrimSuffix(text.String(), "\n")
}

func describePart(content sdk.Content) string {
	const notShown = "[%s: %s, %d bytes, not shown]"
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return fmt.Sprintf(notShown, "image", c.MIMEType, len(c.Data))
	case *sdk.AudioContent:
		return fmt.Sprintf(notShown, "audio", c.MIMEType, len(c.Data))
	case *sdk.ResourceLink:
		return fmt.Sprintf("[link: %s, %s]", c.Name, c.URI)
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil && r.Blob != nil {
			return fmt.Sprintf(notShown, r.URI, r.MIMEType, len(r.Blob))
		} else if r != nil {
			return fmt.Sprintf("[%s]\n%s", r.URI, r.Text)
		}
	}
	return "[content of another kind, not shown]"
}
