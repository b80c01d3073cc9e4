package document

import "encoding/binary"

// hasLaterPages follows the chain of a sound TIFF's directories. One that is marked as a smaller copy is no page.
func hasLaterPages(data []byte) bool {
	// A directory is a count of fields, the fields in the order of their tags, and the offset of the next directory.
	// A field is its tag, type, count and value.
	const (
		countBytes, fieldBytes, offsetBytes, valueAt = 2, 12, 4, 8
		newSubfileType, smallerCopy                  = 254, 1
		maxDirectories                               = 16
	)
	var order binary.ByteOrder = binary.LittleEndian
	if data[0] == 'M' {
		order = binary.BigEndian
	}
	size := int64(len(data))
	at := int64(order.Uint32(data[4:]))
	for i := 0; i < maxDirectories && at != 0 && at+countBytes+fieldBytes <= size; i++ {
		field := data[at+countBytes:]
		isCopy := order.Uint16(field) == newSubfileType && order.Uint32(field[valueAt:])&smallerCopy != 0
		if i > 0 && !isCopy {
			return true
		}
		end := at + countBytes + fieldBytes*int64(order.Uint16(data[at:]))
		if end+offsetBytes > size {
			break
		}
		at = int64(order.Uint32(data[end:]))
	}
	return false
}
