//go:build e2e && linux

package bench_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"doks-auth/internal/dev/testenv"
)

const commandInterval, commandsPerHour = 30 * time.Second, 120

func BenchmarkCachedToken(b *testing.B) {
	u := testenv.NewUser(b)
	prod := u.AddCluster("prod")
	addClusters(u, 19)
	addUser := func() testenv.User { return testenv.NewUserWithAPI(b, u.API) }
	largeTeam := withDoctlConfig(testenv.NewUser(b), 1)
	clusters := addClusters(largeTeam, 1000)
	largeTeam.RequireSuccess("doks-auth", "kubeconfig", "save", "--all", "--kubeconfig=all", "--timeout=10m")
	due := newEntrySubject("doks-auth, starting background revalidation", withDoctlConfig(addUser(), 1), prod)
	due.before = func() { due.user.AgeRevalidations(time.Minute) }
	oneCore := u.WithEnv("GOMAXPROCS", "1")
	subjects := []subject{
		newEntrySubject("doks-auth, usual doctl config", withDoctlConfig(addUser(), 1), prod),
		due,
		newEntrySubject("doks-auth, 1,000 clusters and cached tokens", largeTeam, clusters[999]),
		newEntrySubject("doks-auth, 10x doctl config", withDoctlConfig(addUser(), 10), prod),
		newEntrySubject("doks-auth, token in a variable", addUser(), prod),
		{name: "empty Go program", user: oneCore, command: []string{buildProgram(b, "empty")}},
		{name: "the four required libraries", user: oneCore, command: []string{buildProgram(b, "floor")}},
	}
	if hasDoctl() {
		subjects = append(subjects,
			subject{
				name: "doctl, usual config", user: withDoctlConfig(addUser(), 1), command: formatDoctlCommand(prod),
			},
			subject{
				name: "doctl, three-line config", user: withDoctlConfig(addUser(), 0),
				command: formatDoctlCommand(prod),
			})
	}
	compareSubjects(b, 300, subjects...)
	info, err := os.Stat(testenv.Binary)
	u.RequireNoError(err)
	fmt.Printf("binary: %.1f MB\n", float64(info.Size())/1e6)
}

func BenchmarkKubectl(b *testing.B) {
	kubernetes, err := testenv.StartKubernetes()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(kubernetes.Stop)
	u := withDoctlConfig(kubernetes.NewUser(b), 1)
	u.DelayAPIServer(u.AddCluster("prod"), 100*time.Millisecond)
	u.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")
	credential, err := testenv.ParseCredential(u.RequireSuccess("doks-auth", "token", "prod"))
	u.RequireNoError(err)
	u.WriteFile("static", u.ReadFile(".kube/config"))
	static := u.WithEnv("KUBECONFIG", "static")
	static.RequireSuccess("kubectl", "config", "set-credentials", "static", "--token="+credential.Token)
	static.RequireSuccess("kubectl", "config", "set-context", "--current", "--user=static")
	idle := withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1)
	idle.RequireSuccess("doks-auth", "kubeconfig", "save", "prod")

	read, write := []string{"kubectl", "get", "ns"}, []string{"kubectl", "label", "--overwrite", "ns/default", "a=b"}
	subjects := []subject{
		{name: "read, static token", user: static, command: read},
		{name: "read, doks-auth", user: u, command: read},
		{
			name: "read after 6 idle minutes, doks-auth", user: idle, command: read,
			before: func() { idle.AgeRevalidations(6 * time.Minute) },
		},
		{name: "write, static token", user: static, command: write},
		{name: "write, doks-auth", user: u, command: write},
	}
	if hasDoctl() {
		doctl := u.WithEnv("KUBECONFIG", "doctl")
		doctl.RequireSuccess("doctl", "kubernetes", "cluster", "kubeconfig", "save", "prod")
		subjects = append(subjects,
			subject{name: "read, doctl", user: doctl, command: read}, subject{
				name: "write, doctl", user: doctl, command: write,
			})
	}
	setAPILatency(u)
	compareSubjects(b, 11, subjects...)
}

func BenchmarkSlowAPI(b *testing.B) {
	var subjects []subject
	for _, clusterCount := range []int{20, 1000} {
		u := testenv.NewUser(b)
		cluster := addClusters(u, clusterCount)[clusterCount-1]
		write := newEntrySubject(fmt.Sprintf("write, %d clusters", clusterCount), u, cluster)
		write.isWrite = true
		first := newEntrySubject(
			fmt.Sprintf("first token, %d clusters", clusterCount), testenv.NewUserWithAPI(b, u.API), cluster)
		first.before = func() { removeAll(first.user, ".cache") }
		setAPILatency(u)
		subjects = append(subjects, write, first)
	}

	u := testenv.NewUser(b)
	prod := addClusters(u, 20)[0]
	renewal := newEntrySubject("renewal after an idle hour", u, prod)
	renewal.before = func() { u.AgeTokens(55 * time.Minute) }
	setAPILatency(u)
	subjects = append(subjects, renewal)
	if hasDoctl() {
		cached := withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1)
		uncached := withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1)
		subjects = append(subjects,
			subject{name: "doctl, write", user: cached, command: formatDoctlCommand(prod)},
			subject{
				name: "doctl, new token", user: uncached, command: formatDoctlCommand(prod),
				before: func() { removeAll(uncached, ".config/doctl/cache") },
			})
	}
	compareSubjects(b, 9, subjects...)
}

// Every command is a real process. Between two, the background process ends and the cache is made 30 seconds older.
// doctl's token lasts a week, so its age does not matter.
func BenchmarkHourOfWork(b *testing.B) {
	u := testenv.NewUser(b)
	prod := addClusters(u, 20)[0]
	setAPILatency(u)
	table := newTable(b, "total wait, s\tcommands that waited for the network\tAPI requests\ttokens issued")
	defer table.Flush()
	report := func(s subject, writeEvery int) {
		removeAll(s.user, ".cache")
		var total time.Duration
		var requestCount, issuedCount, slowCount int
		for i := range commandsPerHour {
			s.isWrite = writeEvery > 0 && (i+1)%writeEvery == 0
			elapsed, counts := s.runOnce()
			total += elapsed
			requestCount += counts.Requests
			issuedCount += counts.IssuedTokens
			if elapsed > apiLatency {
				slowCount++
			}
			s.user.AgeTokens(commandInterval)
		}
		fmt.Fprintf(table, "%s\t%.2f\t%d\t%d\t%d\n", s.name, total.Seconds(), slowCount, requestCount, issuedCount)
	}
	addUser := func() testenv.User { return withDoctlConfig(testenv.NewUserWithAPI(b, u.API), 1) }
	report(newEntrySubject("doks-auth, only reads", addUser(), prod), 0)
	report(newEntrySubject("doks-auth, one write in five", addUser(), prod), 5)
	if hasDoctl() {
		report(subject{name: "doctl", user: addUser(), command: formatDoctlCommand(prod)}, 0)
	}
}

// Each of 50 contexts is read every 30 seconds for an hour, from an empty cache.
func BenchmarkPolling(b *testing.B) {
	u := testenv.NewUser(b)
	var subjects []subject
	for _, cluster := range addClusters(u, 50) {
		subjects = append(subjects, newEntrySubject("", u, cluster))
	}
	removeAll(u, ".cache")
	u.API.TakeCounts()
	for range commandsPerHour {
		for _, s := range subjects {
			s.user.RequireSuccess(s.command[0], s.command[1:]...)
		}
		u.WaitForBackground()
		u.AgeTokens(commandInterval)
	}
	counts := u.API.TakeCounts()
	table := newTable(b, "API requests\tof which issued tokens")
	defer table.Flush()
	fmt.Fprintf(table, "50 contexts for an hour\t%d\t%d\n", counts.Requests, counts.IssuedTokens)
}
