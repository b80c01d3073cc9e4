package child

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans cannot be done here: launchd adopts them.
func adoptOrphans() {}

func programAttributes() *syscall.SysProcAttr { return nil }

func processes() (all []processEntry, err error) {
	list, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range list {
		all = append(all, processEntry{pid: int(p.Proc.P_pid), parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid)})
	}
	return all, err
}
