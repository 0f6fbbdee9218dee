package services_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-redis/redis/v8"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/hack/services"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMySQLKeepsCommitsThroughACrash(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server, err := services.StartMySQL(ctx, t.TempDir())
	check(t, err)
	defer server.Close()
	database := server.Database(t)
	db, err := sql.Open("mysql", database.DSN())
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(ctx, "CREATE TABLE kept AS SELECT 42 AS n")
	check(t, err)

	check(t, server.Restart(ctx))

	var n int
	check(t, db.QueryRowContext(ctx, "SELECT n FROM kept").Scan(&n))
	if n != 42 {
		t.Errorf("after the crash the row holds %d, want 42", n)
	}

	database.User, database.Password = "root", ""
	stranger, err := sql.Open("mysql", database.DSN())
	check(t, err)
	defer stranger.Close()
	if stranger.PingContext(ctx) == nil {
		t.Error("root got in without a password")
	}
}

func TestFrozenRedisAnswersOnlyOnceThawed(t *testing.T) {
	t.Parallel()
	server, err := services.StartRedis(t.Context(), t.TempDir())
	check(t, err)
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Address, Password: server.Password})
	defer client.Close()

	server.Freeze()
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if client.Ping(brief).Err() == nil {
		t.Error("a frozen server answered")
	}
	server.Thaw()
	check(t, client.Ping(t.Context()).Err())
}

func TestMosquittoKeepsQueuedMessagesThroughARestart(t *testing.T) {
	t.Parallel()
	broker, err := services.StartMosquitto(t.Context(), t.TempDir())
	check(t, err)
	defer broker.Close()
	client := func(name string, args ...string) string {
		path, err := checkout.Tool(name)
		check(t, err)
		url := fmt.Sprintf("mqtt://%s:%s@%s/readings", broker.User, broker.Password, broker.Address)
		out, err := exec.CommandContext(t.Context(), path, append(args, "-L", url, "-q", "1")...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", name, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	client("mosquitto_sub", "-c", "-i", "reader", "-E")
	client("mosquitto_pub", "-m", "230 V")

	broker.Stop()
	check(t, broker.Start(t.Context()))

	if got := client("mosquitto_sub", "-c", "-i", "reader", "-C", "1", "-W", "60"); got != "230 V" {
		t.Errorf("the session received %q", got)
	}
}

func TestServersDieWithTheirParent(t *testing.T) {
	t.Parallel()
	const parentDir = "SERVICES_TEST_PARENT_DIR"
	if dir := os.Getenv(parentDir); dir != "" {
		beParent(t, dir)
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentDir+"="+t.TempDir())
	_, err := parent.StdinPipe()
	check(t, err)
	out, err := parent.StdoutPipe()
	check(t, err)
	check(t, parent.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	addresses := strings.Fields(line)
	for _, address := range addresses {
		if !listening(t, address) {
			t.Fatalf("the parent said %q, and nothing listens on %s", line, address)
		}
	}

	check(t, parent.Process.Kill())
	_ = parent.Wait() // It reports the kill.

	deadline := time.Now().Add(time.Minute)
	for _, address := range addresses {
		for listening(t, address) {
			if time.Now().After(deadline) {
				t.Fatalf("the server on %s outlived its parent", address)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

// beParent starts one server of each kind, prints their addresses, and waits to be killed.
func beParent(t *testing.T, dir string) {
	t.Helper()
	db, err := services.StartMySQL(t.Context(), dir)
	check(t, err)
	cache, err := services.StartRedis(t.Context(), dir)
	check(t, err)
	broker, err := services.StartMosquitto(t.Context(), dir)
	check(t, err)
	fmt.Println(db.Address, cache.Address, broker.Address)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func listening(t *testing.T, address string) bool {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	return err == nil && conn.Close() == nil
}
