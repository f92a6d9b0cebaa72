package precheck

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestCheckNames(t *testing.T) {
	for want, names := range map[bool][]string{
		true:  {"wait-for-db", "flytescheduler-check", "dbchecker", "check-db-ready", "precheck", "await-kafka", "waitfordb", "wait4db", "db-wait"},
		false: {"git-checkout", "checksum", "checkpoint-restore", "run-migrations", "waitress", "init"},
	} {
		for _, name := range names {
			if got := looksLikeCheck(&corev1.Container{Name: name}, []string{"x"}); got != want {
				t.Errorf("%s: got %t, want %t", name, got, want)
			}
		}
	}
}

func TestWaitingTools(t *testing.T) {
	sh := func(script string) []string { return []string{"/bin/sh", "-ec", script} }
	for want, commands := range map[bool][][]string{
		true: {
			{"/usr/bin/wait4x", "tcp", "db:5432"},
			{"dockerize", "-wait", "tcp://db:5432"},
			{"kubectl", "wait", "job/migrate"},
			sh("until nc -vz db 5432 >/dev/null 2>&1; do echo waiting; sleep 2; done"),
			sh("while ! nslookup db.$(NS).svc; do sleep 1; done"),
			sh("# Redis\nuntil redis-cli -h cache PING | grep PONG\ndo sleep 1\ndone"),
		},
		false: {
			{"kubectl", "apply", "-f", "/x"},
			{"wait-for-it.sh", "db:5432", "--", "migrate"},
			{"nc", "db", "5432"},
			{"sh"},
			sh("sleep 30"),
			sh("until pg_isready; do sleep 1; done && psql -f /schema.sql"),
			sh("nslookup db > /shared/address"),
			sh("redis-cli flushall"),
		},
	} {
		for _, command := range commands {
			if got := looksLikeCheck(&corev1.Container{Name: "init", Args: command[1:]}, command[:1]); got != want {
				t.Errorf("%q: got %t, want %t", command, got, want)
			}
		}
	}
}

func TestWaitingImages(t *testing.T) {
	for image, want := range map[string]bool{"example.test:5000/wait4x/wait4x:3": true, "k8s-wait-for@sha256:abc": true, "wait4x/other": false, "": false} {
		if got := looksLikeCheck(&corev1.Container{Name: "init", Image: image}, nil); got != want {
			t.Errorf("%q: got %t, want %t", image, got, want)
		}
	}
}
