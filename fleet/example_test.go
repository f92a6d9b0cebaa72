package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"

	"podprelude.io/podprelude/fleet"
)

// The examples' clusters are stand-ins. A program gives each Cluster a rest.Config, such as clientcmd loads.
var (
	eu    = holding(readyPod).named("eu")
	us    = failing(http.StatusServiceUnavailable).named("us")
	batch = holding("").named("batch")
)

func ExampleSnapshot() {
	results, err := fleet.Snapshot(context.Background(), []fleet.Cluster{eu, us}, fleet.Query{Selector: "app=web"}, fleet.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		if result.Err != nil {
			fmt.Println(result.Cluster, "is out of reach")
		}
		for _, item := range result.Items {
			fmt.Println(result.Cluster, item.Verdict.Name, item.Verdict.State)
		}
	}
	// Output:
	// eu web Ready
	// us is out of reach
}

func ExampleWatch() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	updates, err := fleet.Watch(ctx, []fleet.Cluster{eu, us}, fleet.Query{Selector: "app=web"}, fleet.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	heardFrom := map[string]bool{}
	for update := range updates {
		switch update.Type {
		case fleet.Changed, fleet.Deleted:
			fmt.Println(update.Cluster, update.Verdict.Name, update.Verdict.State)
		case fleet.Synced, fleet.Unreachable:
			fmt.Println(update.Cluster, update.Type)
			if heardFrom[update.Cluster] = true; len(heardFrom) == 2 {
				stop()
			}
		}
	}
	// Unordered output:
	// eu web Ready
	// eu Synced
	// us Unreachable
}

const jobManifest = `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"},
	"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "example.test/train:1"}]}}}}`

func ExampleSubmitter_Submit() {
	submission, err := fleet.NewSubmission([]byte(jobManifest), "")
	if err != nil {
		log.Fatal(err)
	}
	submitter, err := fleet.NewSubmitter(batch, fleet.SubmitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer submitter.Close()

	switch work, err := submitter.Submit(context.Background(), submission); {
	case errors.Is(err, fleet.ErrOutcomeUnknown):
		fmt.Println("submit it again later, or look for", submission.Name())
	case err != nil:
		fmt.Println("nothing was created:", err)
	default:
		fmt.Println("created", work)
	}
	// Output: created job/train
}
