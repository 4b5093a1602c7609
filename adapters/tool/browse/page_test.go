package browse

import (
	"net/url"
	"strings"
	"testing"
)

func TestNumbersKeepTheirMeaning(t *testing.T) {
	const head, nut = "<table><tr><th>Item<th>Qty<th>Price", "<tr><td>Nut<td>3<td>75</table>"
	deep := func(levels int) string { return strings.Repeat("<div>", levels) }
	for name, c := range map[string]struct{ page, want string }{
		"break":          {head + "<tr><td>Bolt<br>M8<td>12<td>50" + nut, "| Item | Qty | Price |\n|---|---|---|\n| Bolt<br>M8 | 12 | 50 |\n| Nut | 3 | 75 |"},
		"list":           {head + "<tr><td><ul><li>a<li>b|c</ul><td><p>12<td><h2>50</h2>" + nut, `| - a<br>- b\|c | 12 | ## 50 |` + "\n| Nut |"},
		"code in a cell": {head + "<tr><td><pre>a\nb</pre><td>12<td>50" + nut, "a<br>b<br>``` | 12 | 50 |"},
		"in an article":  {article(5) + head + "<tr><td rowspan=2>Bolt<br>M8<td>12<td>50<tr><td>3<td>75</table>", "| Bolt<br>M8 | 12 | 50 |\n| ↑ | 3 | 75 |"},
		"no header":      {"<table><caption>Stock</caption>" + nut, "Stock\n\n|  |  |  |\n|---|---|---|\n| Nut | 3 | 75 |"},
		"long span":      {head + "<tr><td rowspan=12>A<td>0<td>0" + strings.Repeat("<tr><td>1<td>2", 11) + nut, strings.Repeat("| ↑ | 1 | 2 |\n", 11) + "| Nut |"},
		"spans meet":     {head + "<tr><td rowspan=2>a<td>b<td>c<tr><td rowspan=2>d<td>e<tr><td>f<td>g", "| ↑ | d | e |\n| f | ↑ | g |"},
		"two colspans":   {"<table><tr><td colspan=2>a<td colspan=2>b<td>c<tr><td colspan=999>d", "| a |  | b |  | c |\n| d |"},
		"span's end":     {head + "<tr><td rowspan=0>a<td>b<tr><td>c<tbody>" + nut, "| ↑ | c |\n| Nut |"},
		"presentation":   {"<table role=presentation><tr><td>1<td>2" + nut, "1 | 2\n\nNut | 3 | 75"},
		"nested":         {"<table><tr><td>1<td>2<tr><td><table>" + nut, "1 | 2\n\n|  |  |  |\n|---|---|---|\n| Nut | 3 | 75 |"},
		"wide":           {"<table><tr>" + strings.Repeat("<td>1", 70), strings.Repeat("1 | ", 69) + "1"},
		"bold list":      {head + "<tr><td><b><ul><li>1<li>2</ul></b>" + nut, "| **1 2** |"},
		"one cell":       {article(5) + strings.Repeat("<table><tr><td>12 of them, as was said, are in stock at 50</table>", 2), "at 50\n\n12 of"},
		"in bold":        {"<b><table>" + nut, "| Nut | 3 | 75 |"},
		"in code":        {"<pre><table>" + nut, "Nut 3 75"},
		"nearly deep":    {deep(maxDepth-4) + "<table>" + nut, "| Nut | 3 | 75 |"},
		"deep":           {deep(maxDepth) + "<table>" + nut, "Nut | 3 | 75"},
		"raised":         {"10<sup>6</sup> 101<sub>2</sub> <code>2<sup>32</sup></code>", "10^(6) 101\\_(2) `2^(32)`"},
		"struck":         {"<del>$80</del> $60, <s>Monday</s> Tuesday<s></s>.", "~~$80~~ $60, ~~Monday~~ Tuesday."},
		"deep signs":     {deep(maxDepth) + "10<sup>6</sup><del>8</del>", "10 ^( 6 ) ~~ 8 ~~"},
		"deep source":    {deep(maxDepth) + "a<script>go()</script><style>p{}</style><noscript><img></noscript>b", "a b"},
	} {
		got, err := markdown(c.page, &tidier{base: &url.URL{Scheme: "https", Host: "a.test"}})
		if err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got[max(0, len(got)-300):], err, c.want)
		}
	}
}
