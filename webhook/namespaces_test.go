package webhook

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	toolscache "k8s.io/client-go/tools/cache"

	"podprelude.io/podprelude/injector/settings"
)

// filledInformer is a stand-in whose store the test fills, as late as it likes. A real watch is rarely behind.
type filledInformer struct{ toolscache.SharedIndexInformer }

func (filledInformer) HasSynced() bool { return true }

func newFilledCache() *NamespaceCache {
	informer := func() filledInformer {
		indexers := toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}
		return filledInformer{toolscache.NewSharedIndexInformer(nil, &corev1.LimitRange{}, 0, indexers)}
	}
	return &NamespaceCache{namespaces: informer(), limitRanges: informer(), misses: expiring.NewLRUExpireCache(maxMisses)}
}

func TestLookupWaitsForTheLabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFilledCache()
		store := func(labels, annotations map[string]string) {
			namespace := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: labels, Annotations: annotations}}
			if err := c.namespaces.GetStore().Add(namespace); err != nil {
				t.Error(err)
			}
		}
		want := map[string]string{settings.InjectKey: "audit"}
		store(nil, nil)
		time.AfterFunc(time.Second, func() { store(map[string]string{settings.InjectKey: "enabled"}, want) })

		got, err := c.Lookup(t.Context(), "new", 2*time.Second)
		if err != nil || !cmp.Equal(got.Annotations, want) {
			t.Errorf("got %v and %v, want %v", got.Annotations, err, want)
		}
	})
}

func TestLookupWaitsOnlyOnceForAMissingNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFilledCache()
		for _, wait := range []time.Duration{2 * time.Second, 0} {
			started := time.Now()
			_, err := c.Lookup(t.Context(), "absent", 2*time.Second)
			const want = `namespace "absent" is not in the cache, so its settings were not applied`
			if waited := time.Since(started); err == nil || err.Error() != want || waited != wait {
				t.Errorf("got %v after %v of simulated time, want %s after %v", err, waited, want, wait)
			}
		}
	})
}
