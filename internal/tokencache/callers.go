package tokencache

import (
	"encoding/binary"
	"hash/fnv"
	"os"
	"time"
)

// A callers file is a table indexed by the client's process ID, so it never grows and parallel callers need no lock.
// A slot holds a hash of the process ID and the token, then the time of that client's last probe.
const (
	callersSuffix   = ".callers"
	callerSlotCount = 256
	callerSlotBytes = 16
)

// Delivery is a token being handed to a client process.
type Delivery struct {
	ClientPID int
	Token     string
	// ForceProbe requests a probe even on the first delivery.
	ForceProbe bool
}

// RecordDelivery reports whether to probe the token before it is delivered. A client that again requests a token that
// it already has may have got a 401, which the exec protocol does not report. Each gets one probe per interval.
func (c Cache) RecordDelivery(key Key, delivery Delivery, interval time.Duration, now time.Time) (needsProbe bool) {
	if c.ensureDirectory() != nil {
		return true
	}
	file, err := os.OpenFile(c.getPath(key, callersSuffix), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return true // any delivery may be a repeat
	}
	defer file.Close()

	hash := fnv.New64a()
	hash.Write(binary.LittleEndian.AppendUint64([]byte(delivery.Token), uint64(delivery.ClientPID)))
	var slot [callerSlotBytes]byte
	offset := int64(delivery.ClientPID%callerSlotCount) * callerSlotBytes
	_, _ = file.ReadAt(slot[:], offset)
	isRepeat := binary.LittleEndian.Uint64(slot[:]) == hash.Sum64()
	lastProbe := time.UnixMilli(int64(binary.LittleEndian.Uint64(slot[8:])))
	if isRepeat && IsWithin(interval, lastProbe, now) {
		return false
	}
	needsProbe = isRepeat || delivery.ForceProbe
	clear(slot[:])
	binary.LittleEndian.PutUint64(slot[:], hash.Sum64())
	if needsProbe {
		binary.LittleEndian.PutUint64(slot[8:], uint64(now.UnixMilli()))
	}
	_, _ = file.WriteAt(slot[:], offset)
	return needsProbe
}
