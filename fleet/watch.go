package fleet

import (
	"context"
	"fmt"
	"sync"
)

// Watch follows what the query selects in each cluster until the context ends. The channel is closed
// once everything has stopped. The error is for bad arguments only.
//
// Each cluster sends a Changed for every item and then Synced, or else Unreachable, within
// Options.Patience of each request. The clusters share nothing but the channel, so one that hangs
// delays no other. A reader that is slow delays them all, and loses no deletion.
func Watch(ctx context.Context, clusters []Cluster, query Query, options Options) (<-chan Update, error) {
	query, clients, err := prepare(clusters, query)
	if err != nil {
		return nil, err
	}
	updates := make(chan Update)
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() {
			defer c.close()
			newFollower(clusters[i].Name, c, query, options.withDefaults(), updates).run(ctx)
		})
	}
	go func() {
		running.Wait()
		close(updates)
	}()
	return updates, nil
}

func prepare(clusters []Cluster, query Query) (Query, []*client, error) {
	query, err := query.checked()
	if err != nil {
		return query, nil, err
	}
	if err := checkClusters(clusters); err != nil {
		return query, nil, err
	}
	clients := make([]*client, len(clusters))
	for i, cluster := range clusters {
		if clients[i], err = connect(cluster); err != nil {
			return query, nil, fmt.Errorf("cluster %q: %w", cluster.Name, err)
		}
	}
	return query, clients, nil
}
