package precheck

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	nameWords    = []string{"wait", "waiter", "waiting", "await", "checks", "prechecks"}
	namePrefixes = []string{"waitfor", "wait4"}
	nameSuffixes = []string{"check", "checker", "wait"}

	// waitingTools do nothing but wait. They are known by program or by image.
	waitingTools = []string{
		"wait4x", "wait-for", "wait-for.sh", "wait-for-it", "wait-for-it.sh", "wait_for.sh", "k8s-wait-for",
		"wait-on", "kubernetes-entrypoint", "pg_isready",
	}
	// waitingWords gives, for a tool that can do other things, the argument that makes it only look.
	waitingWords = map[string]string{
		"kubectl": "wait", "dockerize": "-wait", "nc": "-z", "redis-cli": "ping", "valkey-cli": "ping", "mysqladmin": "ping", "wget": "--spider",
	}
	lookups       = []string{"nslookup", "getent", "host", "ping"}
	shells        = []string{"sh", "bash", "ash", "dash"}
	shellKeywords = []string{"until", "while", "!", "do", "done", "if", "then", "else", "fi"}
	shellFiller   = []string{"echo", "printf", "sleep", "set", "true", ":", "grep", "exit"}
)

// looksLikeCheck is the guess that `auto` makes: by name, or by a known waiting tool.
func looksLikeCheck(c *corev1.Container, command []string) bool {
	if isCheckName(c.Name) {
		return true
	}
	if len(command) == 0 {
		image, _, _ := strings.Cut(path.Base(c.Image), "@")
		image, _, _ = strings.Cut(image, ":")
		return slices.Contains(waitingTools, image)
	}
	words := slices.Concat(command, c.Args)
	if slices.Contains(shells, path.Base(words[0])) && len(words) > 2 && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c") {
		return onlyWaits(words[2])
	}
	return isWaitingCommand(words)
}

// Whole words count, so that git-checkout and checksum don't.
func isCheckName(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if slices.Contains(nameWords, word) ||
			slices.ContainsFunc(namePrefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) }) ||
			slices.ContainsFunc(nameSuffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) }) {
			return true
		}
	}
	return false
}

func isWaitingCommand(words []string) bool {
	// Most of these tools go on to run whatever follows a bare "--", which is then the real work.
	if slices.Contains(words, "--") {
		return false
	}
	program := path.Base(words[0])
	if wanted, found := waitingWords[program]; found {
		return slices.ContainsFunc(words[1:], func(word string) bool { return isArgument(word, wanted) })
	}
	return slices.Contains(waitingTools, program) || slices.Contains(lookups, program)
}

func isArgument(word, wanted string) bool {
	// One-letter flags run together, as in nc -vz.
	if len(wanted) == 2 && strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") {
		return strings.Contains(word, wanted[1:])
	}
	return strings.EqualFold(word, wanted)
}

var dropRedirections = strings.NewReplacer("2>&1", "", ">&2", "", "&>/dev/null", "", "&> /dev/null", "", ">/dev/null", "", "> /dev/null", "")

// onlyWaits reports whether a script runs waiting tools and nothing else of consequence.
// It is no shell parser: whatever it doesn't understand counts as real work.
func onlyWaits(script string) bool {
	script = dropRedirections.Replace(script)
	if strings.Contains(script, ">") {
		return false
	}
	waits := false
	for statement := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune(";\n&|", r) }) {
		words := strings.Fields(statement)
		for len(words) > 0 && slices.Contains(shellKeywords, words[0]) {
			words = words[1:]
		}
		switch {
		case len(words) == 0 || strings.HasPrefix(words[0], "#") || slices.Contains(shellFiller, words[0]):
		case isWaitingCommand(words):
			waits = true
		default:
			return false
		}
	}
	return waits
}
