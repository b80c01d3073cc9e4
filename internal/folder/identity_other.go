//go:build !linux && !darwin

package folder

import (
	"io/fs"
	"time"
)

func identity(info fs.FileInfo) (id uint64, changed time.Time) { return 0, info.ModTime() }
