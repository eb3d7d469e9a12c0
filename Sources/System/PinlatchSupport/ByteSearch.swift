import FoundationEssentials
import Glibc

extension RandomAccessCollection where Self: ContiguousBytes, Element == UInt8, Index == Int {
    /// Where the marker first stands. The general search of a collection takes seconds for a file at the limit.
    package func range(ofMarker marker: some Sequence<UInt8>) -> Range<Int>? {
        let wanted = [UInt8](marker)
        return withUnsafeBytes { bytes in
            guard let base = bytes.baseAddress, let first = wanted.first else { return nil }
            var offset = 0
            while bytes.count - offset >= wanted.count,
                let found = memchr(base + offset, Int32(first), bytes.count - offset - wanted.count + 1)
            {
                offset = base.distance(to: UnsafeRawPointer(found))
                if memcmp(found, wanted, wanted.count) == 0 {
                    return startIndex + offset..<startIndex + offset + wanted.count
                }
                offset += 1
            }
            return nil
        }
    }
}

extension Data {
    /// What lies before, between and after the markers. The pieces share this storage.
    package func pieces(between marker: String) -> [Data] {
        var pieces: [Data] = []
        var rest: Data = self
        while let found = rest.range(ofMarker: marker.utf8) {
            pieces.append(rest[..<found.lowerBound])
            rest = rest[found.upperBound...]
        }
        return pieces + [rest]
    }
}
