package reef

import (
	"strings"
	"testing"
)

func FuzzCatalogueEntriesStayInTheirFolders(f *testing.F) {
	for _, entry := range []string{`"name":"a","version":"1.0.0"`, `"name":"../a","version":"1.0.0"`, `"name":"a","version":"1.0.0-/../.."`, `"name":"a","version":""`} {
		f.Add([]byte(`{"entries":[null,{` + entry + `,"checksum":"` + checksum(nil) + `"}]}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, _ := parseDocument(data)
		for _, e := range doc.catalogue().Entries {
			if folder := e.folder(); !IsPlainPath(folder) || strings.Count(folder, "/") != 2 || !strings.HasPrefix(folder, "skills/") {
				t.Errorf("%q %q is kept in %q", e.Name, e.Version, folder)
			}
		}
	})
}
