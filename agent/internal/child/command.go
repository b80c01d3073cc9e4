package child

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// These are the mistakes in a configuration for which the system's own error is unclear.
var (
	ErrNoProgram = errors.New("the program was not found")
	ErrNoDir     = errors.New("the working folder was not found")
)

func command(o Options) (*exec.Cmd, error) {
	if o.Dir != "" {
		if info, err := os.Stat(o.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%w: %s", ErrNoDir, o.Dir)
		}
	}
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Dir = o.Dir
	cmd.Env = environment(o.Env)
	err := cmd.Err
	if err == nil {
		err = checkProgram(cmd)
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %w", ErrNoProgram, err)
	}
	return cmd, err
}

// checkProgram looks for a program that was given by its path, which os/exec takes to be relative to the working folder.
func checkProgram(cmd *exec.Cmd) error {
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	_, err = exec.LookPath(path)
	return err
}

// inheritedVariables are those that MCP's TypeScript and Python SDKs pass on, and that programs therefore count on.
func inheritedVariables(goos string) []string {
	if goos == "windows" {
		return []string{"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"}
	}
	return []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
}

// environment is never nil, which would pass on all of the gateway's. Of two values for one name, the later counts.
func environment(added map[string]string) []string {
	env := []string{}
	for _, name := range inheritedVariables(runtime.GOOS) {
		// A value that starts with "()" is a shell's function.
		if text, set := os.LookupEnv(name); set && !strings.HasPrefix(text, "()") {
			env = append(env, name+"="+text)
		}
	}
	for name, text := range added {
		env = append(env, name+"="+text)
	}
	return env
}

// alone signals a program, and none of its children.
type alone struct{ process *os.Process }

func startAlone(cmd *exec.Cmd) (signals, error) {
	err := cmd.Start()
	return alone{cmd.Process}, err
}

// Each fails only if the program has gone, or on Windows, which has no SIGTERM.
func (a alone) terminate() { _ = a.process.Signal(syscall.SIGTERM) }
func (a alone) kill()      { _ = a.process.Kill() }
func (alone) release()     {}
