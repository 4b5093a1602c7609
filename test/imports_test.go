package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triggerfish/test/harness"
)

const modulePrefix = "triggerfish/"

// mayImport lists, for each top-level folder of the product, the others that it may import.
var mayImport = map[string][]string{
	"cmd":      {"runtime", "adapters", "config", "messages"},
	"runtime":  {"actors", "adapters", "config", "messages"},
	"actors":   {"config", "messages"},
	"adapters": {"config", "messages"},
	"config":   {"messages"},
	"messages": {},
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	if folders := slices.Sorted(maps.Keys(mayImport)); !slices.Equal(folders, harness.ProductFolders) {
		t.Errorf("the rules cover %v, but the harness watches %v", folders, harness.ProductFolders)
	}
	for pkg, imports := range importGraph(t) {
		from := topFolder(pkg)
		if from == "test" {
			continue
		}
		allowed, known := mayImport[from]
		if !known {
			t.Errorf("%s: Go code belongs under test or one of %v", pkg, harness.ProductFolders)
		}
		for _, imported := range imports {
			to := topFolder(imported)
			if strings.HasPrefix(imported, modulePrefix) && to != from && !slices.Contains(allowed, to) {
				t.Errorf("%s imports %s, but %s may import only %v", pkg, imported, from, allowed)
			}
		}
	}
}

func TestTfctlIsOnlyAClient(t *testing.T) {
	t.Parallel()
	banned := []string{
		modulePrefix + "actors", modulePrefix + "runtime", modulePrefix + "adapters/store",
		"github.com/asynkron/protoactor-go", "github.com/dgraph-io/badger",
		"github.com/anthropics/anthropic-sdk-go", "github.com/openai/openai-go", "google.golang.org/genai",
	}
	graph := importGraph(t)
	linked := []string{modulePrefix + "cmd/tfctl"}
	for i := 0; i < len(linked); i++ {
		for _, imported := range graph[linked[i]] {
			if slices.ContainsFunc(banned, func(root string) bool { return strings.HasPrefix(imported+"/", root+"/") }) {
				t.Errorf("tfctl links %s, through %s", imported, linked[i])
			} else if !slices.Contains(linked, imported) {
				linked = append(linked, imported)
			}
		}
	}
	if !slices.Contains(linked, modulePrefix+"adapters/gateway/client") {
		t.Errorf("the gateway client is not among tfctl's imports: %v", linked)
	}
}

func topFolder(pkg string) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(pkg, modulePrefix), "/")
	return folder
}

// importGraph maps each package to what its code imports, tests aside. It reads
// the files themselves, so that every platform and build tag counts.
func importGraph(t *testing.T) map[string][]string {
	t.Helper()
	graph := map[string][]string{}
	err := filepath.WalkDir(harness.Root(), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := filepath.ToSlash(strings.TrimPrefix(file, harness.Root()))
		if entry.IsDir() && (name == "/bin" || entry.Name() == "testdata" || strings.Contains(name, "/.")) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Join(modulePrefix, path.Dir(name))
		imports := graph[pkg]
		for _, spec := range source.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
		}
		slices.Sort(imports)
		graph[pkg] = slices.Compact(imports)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return graph
}
