package model

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestPortableSchema(t *testing.T) {
	for in, want := range map[string]string{
		`{"type":["null","array"]}`:                                                             `{"type":"array","items":{}}`,
		`{"type":["string","number"]}`:                                                          `{"anyOf":[{"type":"string"},{"type":"number"}]}`,
		`{"anyOf":[{"$ref":"#/$defs/a.b"},{"type":"null"}]}`:                                    `{"type":"string","enum":["x"]}`,
		`{"$ref":"#/$defs/tree"}`:                                                               `{"type":"object","properties":{"kid":{"type":"object","properties":{}}}}`,
		`{"$ref":"https://example.com/s","description":"far"}`:                                  `{"description":"far"}`,
		`{"type":"integer","enum":[1, 2],"format":"uint8"}`:                                     `{"type":"integer","description":"(enum: [1,2], format: \"uint8\")"}`,
		`{"allOf":[{"properties":{"a":true},"required":["a","gone"]},{"properties":{"b":{}}}]}`: `{"type":"object","properties":{"a":{},"b":{}},"required":["a"]}`,
	} {
		raw := `{"$defs":{"a.b":{"const":"x"},"tree":{"properties":{"kid":{"$ref":"#/$defs/tree"}}}},"properties":{"p":` + in + `}}`
		equal(t, string(encode(portableSchema([]byte(raw)).Properties["p"])), want)
	}
}

func TestReferencesCannotBlowUp(t *testing.T) {
	defs := `"d9":{}`
	for i := range 9 {
		ref := fmt.Sprintf(`{"$ref":"#/d%d"}`, i+1)
		defs += fmt.Sprintf(`,"d%d":{"properties":{"a":%[2]s,"b":%[2]s,"c":%[2]s,"d":%[2]s,"e":%[2]s,"f":%[2]s}}`, i, ref)
	}
	if size := len(encode(portableSchema([]byte(`{"$ref":"#/d0",` + defs + `}`)))); size > 100_000 {
		t.Errorf("the schema grew to %d bytes", size)
	}
}

func FuzzPortableSchema(f *testing.F) {
	for _, seed := range []string{"", "true", `{"$ref":"#"}`, `{"oneOf":[{"properties":{"a":{"type":"array"}}},{"type":"string"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if s := portableSchema([]byte(raw)); s.Type != "object" || s.Properties == nil || s.AnyOf != nil || !json.Valid(encode(s)) {
			t.Errorf("got %s", encode(s))
		}
	})
}
