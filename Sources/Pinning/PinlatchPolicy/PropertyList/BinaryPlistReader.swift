import FoundationEssentials
import PinlatchSupport

/// Reads a `bplist00` file: objects, then a table of their offsets, then a 32-byte trailer that locates both.
///
/// Objects refer to each other by number, so a small file can describe a huge tree, or a loop. Each use of an object
/// is therefore charged to the limits before it is read.
struct BinaryPlistReader {
    private let bytes: [UInt8]
    private let offsetSize: Int
    private let referenceSize: Int
    private let objectCount: Int
    private let tableStart: Int
    private var ancestors: [Int] = []
    private var bytesLeft: Int = PolicyLimits.bytes
    private var counter: ValueCounter

    static func read(_ bytes: [UInt8]) throws(MalformedDocument) -> PlistValue {
        try ValueCounter.tree { (counter) throws(MalformedDocument) in
            var reader = try BinaryPlistReader(bytes, counter: counter)
            let tree: PlistValue = try reader.object(Int(clamping: reader.number(at: bytes.count - 16, size: 8)))
            return (tree, reader.counter)
        }
    }

    private init(_ bytes: [UInt8], counter: ValueCounter) throws(MalformedDocument) {
        guard bytes.starts(with: "bplist00".utf8) else { throw Self.damaged("its version is not 00") }
        let trailer: Int = bytes.count - 32
        guard trailer > Self.headerSize else { throw Self.damaged("it is cut short") }
        self.bytes = bytes
        self.counter = counter
        offsetSize = Int(bytes[trailer + 6])
        referenceSize = Int(bytes[trailer + 7])
        objectCount = Int(clamping: Self.number(in: bytes, at: trailer + 8, size: 8))
        tableStart = Int(clamping: Self.number(in: bytes, at: trailer + 24, size: 8))
        guard (1...8).contains(offsetSize), (1...8).contains(referenceSize), tableStart < trailer,
            objectCount <= (trailer - tableStart) / offsetSize
        else { throw Self.damaged("its trailer does not fit the file") }
    }

    private mutating func object(_ reference: Int) throws(MalformedDocument) -> PlistValue {
        guard reference < objectCount else { throw Self.damaged("it refers to an object that it doesn't hold") }
        var position = Int(clamping: number(at: tableStart + reference * offsetSize, size: offsetSize))
        guard position >= Self.headerSize else { throw Self.damaged("an object lies in its header") }
        counter.add()
        let marker: UInt8 = bytes[try take(1, of: 1, from: &position)]
        guard marker >> 4 == 0xa || marker >> 4 == 0xd else { return PlistValue(try scalar(marker, at: &position)) }

        guard !ancestors.contains(reference) else { throw Self.damaged("an object contains itself") }
        guard ancestors.count < PolicyLimits.nesting else { throw MalformedDocument(PolicyLimits.nestingMessage) }
        ancestors.append(reference)
        defer { ancestors.removeLast() }
        let count: Int = try length(marker, at: &position)
        let first: Int = try take(count, of: referenceSize, from: &position)
        if marker >> 4 == 0xa {
            var items: [PlistValue] = []
            if counter.keepsValues { items.reserveCapacity(min(count, PolicyLimits.values)) }
            for index in 0..<count {
                let item: PlistValue = try member(index, from: first)
                if counter.keepsValues { items.append(item) }
            }
            return PlistValue(.array(items))
        }
        let values: Int = try take(count, of: referenceSize, from: &position)
        var entries: [PlistValue.Entry] = []
        if counter.keepsValues { entries.reserveCapacity(min(count, PolicyLimits.values / 2)) }
        for index in 0..<count {
            guard let key = try member(index, from: first).string else { throw Self.damaged("a key is not a string") }
            let value: PlistValue = try member(index, from: values)
            if counter.keepsValues { entries.append(PlistValue.Entry(key: key, value: value)) }
        }
        return PlistValue(.dictionary(entries))
    }

    private mutating func member(_ index: Int, from start: Int) throws(MalformedDocument) -> PlistValue {
        try object(Int(clamping: number(at: start + index * referenceSize, size: referenceSize)))
    }

    private mutating func scalar(_ marker: UInt8, at position: inout Int) throws(MalformedDocument)
        -> PlistValue.Content
    {
        switch marker {
        case 0x08, 0x09:
            return .boolean(marker == 0x09)
        case 0x10...0x13:
            return .integer(Int(truncatingIfNeeded: try number(size: 1 << Int(marker & 0xf), from: &position)))
        case 0x22:
            return .real(Double(Float(bitPattern: UInt32(truncatingIfNeeded: try number(size: 4, from: &position)))))
        case 0x23:
            return .real(Double(bitPattern: try number(size: 8, from: &position)))
        case 0x33:
            let date = Date(
                timeIntervalSinceReferenceDate: Double(bitPattern: try number(size: 8, from: &position)))
            return date.isInCalendar ? .date(date) : .unreadable("an impossible date")
        case 0x40...0x4f:
            return .data(Array(try body(marker, unit: 1, at: &position)))
        case 0x50...0x5f:
            let text: ArraySlice<UInt8> = try body(marker, unit: 1, at: &position)
            return .string(
                String(validating: text, as: UTF8.self)
                    ?? String(bytes: text, encoding: .isoLatin1) ?? "")
        case 0x60...0x6f:
            let text: ArraySlice<UInt8> = try body(marker, unit: 2, at: &position)
            guard counter.decodes(bytes: text.count) else { return .string("") }
            let units: [UInt16] = stride(from: text.startIndex, to: text.endIndex, by: 2).map {
                UInt16(text[$0]) << 8 | UInt16(text[$0 + 1])
            }
            return String(validating: units, as: UTF16.self).map { .string($0) } ?? .unreadable("broken UTF-16")
        case 0x00: return .unreadable("a null")
        case 0x14: return .unreadable("a 128-bit integer")
        case 0x80...0x8f: return .unreadable("an archiver's reference")
        default: throw Self.damaged("it holds an object of an unknown kind")
        }
    }

    /// The marker's low four bits, or the integer that follows if they are all set.
    private mutating func length(_ marker: UInt8, at position: inout Int) throws(MalformedDocument) -> Int {
        guard marker & 0xf == 0xf else { return Int(marker & 0xf) }
        let kind: UInt64 = try number(size: 1, from: &position)
        guard (0x10...0x13).contains(kind) else { throw Self.damaged("a length is not an integer") }
        return Int(clamping: try number(size: 1 << Int(kind & 0xf), from: &position))
    }

    private mutating func body(_ marker: UInt8, unit: Int, at position: inout Int) throws(MalformedDocument)
        -> ArraySlice<UInt8>
    {
        let start: Int = try take(try length(marker, at: &position), of: unit, from: &position)
        return bytes[start..<position]
    }

    /// Claims `count` units among the objects, and returns where they start. Every read of an object comes through here.
    private mutating func take(_ count: Int, of unit: Int, from position: inout Int) throws(MalformedDocument) -> Int {
        guard position <= tableStart, count <= (tableStart - position) / unit else {
            throw Self.damaged("an object runs past its end")
        }
        bytesLeft -= count * unit
        guard bytesLeft >= 0, counter.isWithinLimit else {
            throw MalformedDocument(
                "counting shared objects at each use, the policy passes the limit of \(PolicyLimits.bytes.byteSize) "
                    + "or of \(PolicyLimits.values.grouped) keys and values")
        }
        defer { position += count * unit }
        return position
    }

    private mutating func number(size: Int, from position: inout Int) throws(MalformedDocument) -> UInt64 {
        number(at: try take(1, of: size, from: &position), size: size)
    }

    private func number(at position: Int, size: Int) -> UInt64 { Self.number(in: bytes, at: position, size: size) }

    private static func number(in bytes: [UInt8], at position: Int, size: Int) -> UInt64 {
        var value: UInt64 = 0
        var index: Int = position
        while index < position + size {
            value = value << 8 | UInt64(bytes[index])
            index += 1
        }
        return value
    }

    private static func damaged(_ fault: String) -> MalformedDocument {
        MalformedDocument("the binary property list is damaged: \(fault); build it again from its source")
    }

    private static let headerSize: Int = 8
}
