package browse

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"triggerfish/adapters/web"
)

// render turns an answer into what the model reads.
func render(response web.Response, at *url.URL, raw bool) (string, error) {
	sniffed := http.DetectContentType(response.Body)
	contentType := cmp.Or(response.Header.Get("Content-Type"), sniffed)
	kind, params, _ := mime.ParseMediaType(contentType)
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", fmt.Errorf("that is %.80s, and only text can be read", contentType)
	}
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML { // only HTML has a legacy default
		contentType = "text/plain; charset=" + cmp.Or(params["charset"], "utf-8")
	}
	encoding, _, _ := charset.DetermineEncoding(response.Body, contentType)
	text, err := encoding.NewDecoder().String(string(response.Body))
	if err != nil {
		return "", err
	}
	text, cut := strings.TrimPrefix(text, "\ufeff"), response.Cut
	if isHTML && !raw {
		t := tidier{base: at}
		if text, err = markdown(text, &t); err != nil {
			return "", fmt.Errorf("the page cannot be made readable, so try mode raw: %w", err)
		}
		if t.cut {
			cut = "it has too many parts"
		}
	}
	if cut != "" { // first, since a long result loses its end
		text = "[Only the beginning of the page: " + cut + ".]\n\n" + text
	}
	return cmp.Or(text, "[The page has no text. It may need JavaScript, which is not run.]"), nil
}

// markdown gives a page's article or, where it has none, all of it: an index
// is nothing but the links that readability would drop.
func markdown(page string, t *tidier) (string, error) {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	t.tidy(doc, 0, 0)
	if t.nodes <= maxArticleNodes && readability.CheckDocument(doc) {
		if article, err := readability.FromDocument(doc, t.base); err == nil && article.Node != nil {
			doc = article.Node
		}
	}
	conv := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()))
	conv.Register.Renderer(renderTable, converter.PriorityStandard)
	for _, part := range tableParts {
		conv.Register.TagType(part.String(), converter.TagTypeBlock, converter.PriorityStandard)
	}
	text, err := conv.ConvertNode(doc)
	if t.title != "" {
		return strings.TrimSpace("# " + t.title + "\n\n" + string(text)), err
	}
	return string(text), err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
