package document

import (
	"encoding/binary"
	"image"
)

// tiffDirectory has the fields of one picture that hold a single number, by their tags.
type tiffDirectory map[uint16]uint32

// tiffDirectories follows the chain of a sound TIFF's first directories.
func tiffDirectories(data []byte) (directories []tiffDirectory) {
	// A directory is a count of fields, the fields, and the offset of the next directory. A field is its tag, type, count and value.
	const (
		countBytes, fieldBytes, offsetBytes = 2, 12, 4
		typeAt, valueAt, shortType          = 2, 8, 3
		maxDirectories                      = 16
	)
	var order binary.ByteOrder = binary.LittleEndian
	if data[0] == 'M' {
		order = binary.BigEndian
	}
	size := int64(len(data))
	at := int64(order.Uint32(data[4:]))
	for len(directories) < maxDirectories && at != 0 && at+countBytes <= size {
		end := at + countBytes + fieldBytes*int64(order.Uint16(data[at:]))
		directory := tiffDirectory{}
		for fields := data[at+countBytes : min(end, size)]; len(fields) >= fieldBytes; fields = fields[fieldBytes:] {
			value := order.Uint32(fields[valueAt:])
			if order.Uint16(fields[typeAt:]) == shortType {
				value = uint32(order.Uint16(fields[valueAt:]))
			}
			directory[order.Uint16(fields)] = value
		}
		directories = append(directories, directory)
		if end+offsetBytes > size {
			break
		}
		at = int64(order.Uint32(data[end:]))
	}
	return directories
}

// hasLaterPages does not count a directory that is marked as a smaller copy.
func hasLaterPages(data []byte) bool {
	const newSubfileType, smallerCopy = 254, 1
	for i, directory := range tiffDirectories(data) {
		if i > 0 && len(directory) > 0 && directory[newSubfileType]&smallerCopy == 0 {
			return true
		}
	}
	return false
}

// mendFax inverts a TIFF that is compressed as a fax and says that 0 is black, since the decoder takes 0 for white in every fax.
func mendFax(picture image.Image, data []byte) {
	const (
		compression, group3, group4 = 259, 3, 4
		photometric, blackIsZero    = 262, 1
	)
	gray, isGray := picture.(*image.Gray)
	directories := tiffDirectories(data)
	if !isGray || len(directories) == 0 {
		return
	}
	first := directories[0]
	if (first[compression] == group3 || first[compression] == group4) && first[photometric] == blackIsZero {
		for i := range gray.Pix {
			gray.Pix[i] = ^gray.Pix[i]
		}
	}
}
