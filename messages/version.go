package messages

// Version is the release of both programs. The Makefile sets it as it links.
var Version = "dev"
