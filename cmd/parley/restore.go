package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/store"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Put a backup into the data folder of a stopped gateway", Args: needs(1), RunE: restore}
	cmd.Flags().Bool("force", false, "move a database that is there aside")
	return cmd
}

func forced(cmd *cobra.Command) bool { return cmd.Flag("force").Value.String() == "true" }

// restore touches the data folder's files only once the backup has proved sound, and deletes none of them.
func restore(cmd *cobra.Command, args []string) error {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	if cfg.Storage().PostgresURL != "" {
		return errNotSQLite
	}
	lock, err := lockDataFolder(cfg)
	if err != nil {
		return err
	}
	defer lock.Close()
	dir := cfg.Storage().Dir
	if exists(filepath.Join(dir, store.SQLiteFile)) && !forced(cmd) {
		return fmt.Errorf("%s has a database: give --force to move it aside", dir)
	}
	scratch, err := os.MkdirTemp(dir, ".restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	err = unpack(args[0], scratch)
	if err == nil {
		err = store.ReadySnapshot(cmd.Context(), scratch)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be used as a backup, and nothing has changed: %w", args[0], err)
	}

	aside, err := os.MkdirTemp(dir, time.Now().Format("replaced-20060102-150405-"))
	if err != nil {
		return err
	}
	defer func() {
		// Only an empty folder can be removed.
		if os.Remove(aside) != nil {
			fmt.Printf("The earlier data is in %s.\n", aside)
		}
	}()
	if err := store.Replace(dir, scratch, aside); err != nil {
		return err
	}
	if secret := filepath.Join(scratch, auth.SecretFile); exists(secret) {
		inUse := filepath.Join(dir, auth.SecretFile)
		if err := os.Rename(inUse, filepath.Join(aside, auth.SecretFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Rename(secret, inUse); err != nil {
			return err
		}
	} else if cfg.Security().Secret == "" {
		fmt.Println("The backup holds no secret. Set security.secret as it was then, or its sessions, tokens and tool accounts will not work.")
	}
	auditArchive(cmd, dir, args[0])
	fmt.Printf("Restored %s into %s.\n", args[0], dir)
	return nil
}

// unpack takes the two files that it knows by name, and checks their checksums.
func unpack(path, into string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, name := range []string{store.SQLiteFile, auth.SecretFile} {
		if _, err := fs.Stat(archive, name); err != nil && name == auth.SecretFile {
			continue
		}
		if err := writePrivate(filepath.Join(into, name), func(w io.Writer) error { return copyFile(w, archive, name) }); err != nil {
			return err
		}
	}
	return nil
}
