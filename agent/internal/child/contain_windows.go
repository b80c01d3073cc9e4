package child

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job is a job object, whose processes Windows kills when its handle closes. That happens when the gateway dies, too.
type job struct{ close func() }

// startContained puts the program in a job. What it starts in the instant before that, or through a service, escapes.
func startContained(cmd *exec.Cmd) (signals, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	j := job{close: sync.OnceFunc(func() { _ = windows.CloseHandle(handle) })}
	// A group of its own keeps the terminal's Ctrl-C from the program, whose turn may still finish then.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	if err := cmd.Start(); err != nil {
		j.close()
		return nil, err
	}
	if err := assign(handle, cmd.Process.Pid); err != nil {
		j.close()
		_ = cmd.Process.Kill() // It may have exited already.
		_ = cmd.Wait()         // It was killed.
		return nil, fmt.Errorf("putting the program in a job object: %w", err)
	}
	return j, nil
}

func assign(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	return windows.AssignProcessToJobObject(job, process)
}

// terminate does nothing, since Windows has no SIGTERM.
func (job) terminate() {}
func (j job) kill()    { j.close() }
func (j job) release() { j.close() }
