//go:build !unix

package document

func limitProcess() {}
