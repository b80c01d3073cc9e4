package child

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/expect"
)

// stubborn ignores its stdin and SIGTERM. It leaves a command in its group, one in a session of its own, and one that has lost its
// parent too. All hold stdout, so that ends only when they have. Each would end by itself after a minute.
const stubborn = `trap "" TERM; sleep 60 & setsid sh -c '(sleep 60 &); echo ready $0; sleep 60' $PPID & wait`

func TestMain(m *testing.M) {
	if os.Getenv("PLAY_GATEWAY") == "" {
		os.Exit(m.Run())
	}
	// The program writes to this process's stdout, where the test can see it end.
	if _, err := Start(Options{Command: []string{"sh", "-c", fmt.Sprintf("exec >/proc/%d/fd/1; %s", os.Getpid(), stubborn)}, Stderr: func(string) {}, Contained: true}); err != nil {
		os.Exit(1)
	}
	time.Sleep(time.Minute)
}

func shell(t *testing.T, script string) *Process {
	p, err := Start(Options{Command: []string{"sh", "-c", script}, Stderr: func(line string) { t.Log(line) }, Contained: true})
	expect.NoError(t, err)
	t.Cleanup(func() { _ = p.Stop() })
	return p
}

// awaitReady returns the reaper's ID.
func awaitReady(t *testing.T, output io.Reader) (reaper int) {
	line, err := bufio.NewReader(output).ReadString('\n')
	expect.NoError(t, err)
	_, err = fmt.Sscanf(line, "ready %d", &reaper)
	expect.NoError(t, err)
	return reaper
}

func expectAllToEnd(t *testing.T, output io.Reader) {
	t.Helper()
	expect.NoError(t, output.(*os.File).SetReadDeadline(time.Now().Add(20*time.Second)))
	_, err := io.ReadAll(output)
	expect.NoError(t, err)
}

func TestAllThatAProgramStartedEndsWithIt(t *testing.T) {
	for name, end := range map[string]func(*Process){
		"it is killed": (*Process).Kill,
		"it exits":     func(p *Process) { fmt.Fprintln(p.Stdin) },
	} {
		t.Run(name, func(t *testing.T) {
			p := shell(t, strings.Replace(stubborn, "wait", "read line", 1))
			awaitReady(t, p.Stdout)
			end(p)
			expectAllToEnd(t, p.Stdout)
		})
	}
}

func TestAllEndsWhenTheGatewayIsKilled(t *testing.T) {
	gateway := exec.Command(os.Args[0])
	gateway.Env = append(os.Environ(), "PLAY_GATEWAY=1")
	output, err := gateway.StdoutPipe()
	expect.NoError(t, err)
	expect.NoError(t, gateway.Start())
	t.Cleanup(func() {
		_ = gateway.Process.Kill()
		_ = gateway.Wait()
	})
	awaitReady(t, output)
	expect.NoError(t, gateway.Process.Kill())
	expectAllToEnd(t, output)
}

func TestTheGroupEndsWhenTheReaperIsKilled(t *testing.T) {
	p := shell(t, `sleep 60 & echo ready $PPID; wait`)
	expect.NoError(t, syscall.Kill(awaitReady(t, p.Stdout), syscall.SIGKILL))
	expectAllToEnd(t, p.Stdout)
}

func TestStopAsksBeforeItKills(t *testing.T) {
	for script, want := range map[string]string{
		`echo ready 0; cat; exit 3`:                         "exit status 3",
		`trap "exit 4" TERM; echo ready 0; sleep 60 & wait`: "exit status 4",
		stubborn: "exit status 137",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p := shell(t, script)
			awaitReady(t, p.Stdout)
			expect.Equal(t, "the end", fmt.Sprint(p.Stop()), want)
		})
	}
}

func TestOutputOutlastsTheProgram(t *testing.T) {
	p := shell(t, `echo last words`)
	expect.NoError(t, p.Wait())
	output, err := io.ReadAll(p.Stdout)
	expect.NoError(t, err)
	expect.Equal(t, "the output", string(output), "last words\n")
}

func TestAProgramThatCannotRunSaysWhy(t *testing.T) {
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "garbage"), []byte("no program"), 0o700))
	var said string
	start := func(dir, program string) (*Process, error) {
		return Start(Options{Command: []string{program}, Dir: dir, Stderr: func(line string) { said = line }, Contained: true})
	}
	for _, program := range []string{"no-such-program", "./absent", filepath.Join(dir, "absent")} {
		_, err := start(dir, program)
		expect.Equal(t, program+" is missing", errors.Is(err, ErrNoProgram), true, err)
	}
	_, err := start(filepath.Join(dir, "absent"), "sh")
	expect.Equal(t, "the folder is missing", errors.Is(err, ErrNoDir), true, err)

	p, err := start(dir, "./garbage")
	expect.NoError(t, err)
	expect.Equal(t, "the end", fmt.Sprint(p.Stop()), "exit status 126")
	expect.Contains(t, said, "exec format error")
}
