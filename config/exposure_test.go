package config

import "testing"

func TestExposureOfRemoteProviders(t *testing.T) {
	const marked = "filesystem: {paths: {'~/finance/**': RESTRICTED}}\n"
	for text, want := range map[string]int{
		"models: {primary: openai}\n":                                                               0,
		marked + "models: {primary: openai}\n":                                                      1,
		marked + "models: {primary: ollama, failover: [openai, google]}\n":                          2,
		marked + "models: {primary: openai, classification_models: {RESTRICTED: ollama}}\n":         0,
		marked + "models: {primary: openai, providers: {openai: {max_classification: INTERNAL}}}\n": 0,
		"models: {primary: own/m, providers: {own: {endpoint: 'http://example.com'}}}\n":            1,
	} {
		c, err := Parse(Dir(t.TempDir()), []byte(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		if found := c.Exposure(); len(found) != want {
			t.Errorf("%s: %+v", text, found)
		}
	}
}
