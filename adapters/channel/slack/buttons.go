package slack

import (
	"encoding/json"

	"github.com/slack-go/slack"

	"triggerfish/messages"
)

// buttons go in an attachment: blocks in the message itself would hide its
// text, and hold far less. They stay after a press, because an edit to remove
// them would let Slack preview the links in the prompt.
func buttons(post messages.Post) slack.MsgOption {
	var row []slack.BlockElement
	for _, button := range post.Buttons() {
		row = append(row, slack.NewButtonBlockElement(button.Label, button.Says, slack.NewTextBlockObject(slack.PlainTextType, button.Label, false, false)))
	}
	return slack.MsgOptionAttachments(slack.Attachment{
		Fallback: "Approve or deny", Blocks: slack.Blocks{BlockSet: []slack.Block{slack.NewActionBlock("approval", row...)}},
	})
}

func pressed(payload json.RawMessage) (messages.Arrival, bool) {
	var press struct {
		Type          slack.InteractionType
		User, Channel struct{ ID, Name string }
		Message       event
		Actions       []struct {
			Value string
			At    string `json:"action_ts"`
		}
	}
	if json.Unmarshal(payload, &press) != nil || press.Type != slack.InteractionTypeBlockActions || len(press.Actions) != 1 {
		return messages.Arrival{}, false
	}
	arrival := from(press.User.ID, press.Channel.ID, "press/"+press.Actions[0].At)
	arrival.Thread, arrival.SenderName, arrival.Mentioned, arrival.Text = press.Message.ThreadTS, press.User.Name, true, press.Actions[0].Value
	return arrival, true
}
