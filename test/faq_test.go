package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// modelNamer answers with the name of the model that was asked. The key "expired" and the models "down" fail.
func modelNamer(r fakemodel.Request) fakemodel.Reply {
	switch {
	case r.Key == "expired":
		return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "bad key"}
	case strings.HasPrefix(r.Model, "down"):
		return fakemodel.Reply{Status: http.StatusServiceUnavailable, Text: "overloaded"}
	}
	return fakemodel.Say("I am " + r.Model)
}

func TestFAQModelsAreChangedOnARunningDaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t, fmt.Sprintf(`models:
  primary: {provider: local, model: first}
  providers:
    local: {endpoint: %[1]q}
    anthropic: {endpoint: %[1]q}
    openai: {endpoint: %[1]q}
    google: {endpoint: %[1]q}
`, fakemodel.Start(t, modelNamer).URL)).Start()
	chat := h.Chat("main")
	set := func(key, value string) { h.MustCtl("config", "set", "models."+key, value) }
	key := func(provider, value string) { h.MustCtl("config", "set-secret", "provider:"+provider+":apiKey", value) }

	key("anthropic", "expired")
	set("primary.provider", "anthropic")
	set("primary.model", "second")
	wantTurn(t, chat.Ask("Who?"), "error", "PUBLIC", "set-secret provider:anthropic:apiKey")
	key("anthropic", "renewed")
	wantTurn(t, chat.Ask("Who?"), "response", "PUBLIC", "I am second")

	key("openai", "another")
	key("google", "a third")
	set("primary.model", "down")
	set("failover", "[openai/down-too, google/third]")
	wantTurn(t, chat.Ask("Who?"), "response", "PUBLIC", "I am third")

	set("classification_models.RESTRICTED", "local/at-home")
	set("classification_models.CONFIDENTIAL", "anthropic/discreet")
	for _, step := range [][2]string{{"INTERNAL", "third"}, {"CONFIDENTIAL", "discreet"}, {"RESTRICTED", "at-home"}} {
		chat.Ask("/classify " + step[0])
		wantTurn(t, chat.Ask("Who?"), "response", step[0], "I am "+step[1])
	}
}

// toolArguments are the names that skills and prompts rely on. A tool may take more, if they are optional.
var toolArguments = map[string]string{
	"read_file": "path offset? limit?", "list_directory": "path level?", "write_file": "path content",
	"edit_file": "path old_text new_text", "search_files": "path pattern content_search? level?",
	"web_fetch": "url mode?", "web_search": "query max_results?",
	"memory_save": "key content tags? level?", "memory_get": "key", "memory_delete": "key",
	"memory_search": "query level?", "memory_list": "tag? level?",
	"message":       "channel recipient text file?",
	"sessions_list": "level?", "sessions_history": "session_id", "sessions_send": "session_id content", "sessions_spawn": "task",
	"subagent":    "task tools? model? sealed?",
	"team_create": "name task members idle_timeout_seconds? max_lifetime_seconds? classification_ceiling?",
	"team_status": "team_id", "team_message": "team_id message role?", "team_disband": "team_id? reason? result?",
	"cron":                      "action expression? at? task? text? classification? job_id? level?",
	"read_skill":                "skill_name?",
	"tidepool_render_component": "label tree", "tidepool_render_html": "label html",
	"tidepool_update": "component_id props", "tidepool_clear": "",
}

func TestFAQToolsKeepTheirNamesAndArguments(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	needed := "channels: {webchat: {port: 0}}\nweb: {search: {provider: searxng, endpoint: " + model.URL + "}}\n"
	h := harness.New(t, harness.ModelConfig(model.URL)+needed).Start()
	h.ChatAt("session=main&canvas").Ask("Hello")
	var request struct {
		Tools []struct {
			Function struct {
				Name       string
				Parameters struct {
					Properties map[string]json.RawMessage
					Required   []string
				}
			}
		}
	}
	if err := json.Unmarshal(model.Requests()[0].Raw, &request); err != nil {
		t.Fatal(err)
	}
	missing := maps.Clone(toolArguments)
	for _, tool := range request.Tools {
		name, schema := tool.Function.Name, tool.Function.Parameters
		promised, listed := toolArguments[name]
		delete(missing, name)
		for argument := range strings.FieldsSeq(promised) {
			if schema.Properties[strings.TrimSuffix(argument, "?")] == nil {
				t.Errorf("%s does not take %s", name, argument)
			}
		}
		for _, argument := range schema.Required {
			if listed && !slices.Contains(strings.Fields(promised), argument) {
				t.Errorf("%s demands %s", name, argument)
			}
		}
	}
	if len(missing) > 0 {
		t.Errorf("not offered: %v", missing)
	}
}

func TestFAQListsAreArraysEvenWhenEmpty(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	for _, verb := range []string{
		"sessions list", "memory list", "usage", "approvals list", "pair list", "audit list",
		"team list", "cron list", "cron history", "skill list", "logs",
	} {
		if printed := h.MustCtl(append(strings.Fields(verb), "--json")...); !json.Valid([]byte(printed)) || printed[0] != '[' {
			t.Errorf("%s --json printed %s", verb, printed)
		}
	}
}
