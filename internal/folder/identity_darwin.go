package folder

import (
	"io/fs"
	"syscall"
	"time"
)

// identity is a file's inode, and when that last changed. Unlike the time of modification, no program can set it back.
func identity(info fs.FileInfo) (id uint64, changed time.Time) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, time.Unix(stat.Ctimespec.Unix())
}
