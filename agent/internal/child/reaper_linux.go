package child

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes the reaper the parent of every descendant that loses its own, so that none gets out of sight.
func adoptOrphans() {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Without it, the process group is still swept.
}

// programAttributes has the kernel end the program if the reaper is killed.
func programAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

func processes() (all []processEntry, err error) {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil, errors.New("/proc has the numbers of another namespace")
	}
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notProcess := strconv.Atoi(entry.Name())
		if notProcess != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // It is empty if the process has gone.
		// The fields follow the program's name, which is in parentheses and may hold anything.
		fields := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		p := processEntry{pid: pid}
		var state string
		if _, err := fmt.Sscan(fields, &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all, err
}
