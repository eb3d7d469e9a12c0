import Foundation
import PinlatchPolicy
import Testing

/// Compares `HostName` with a plain reading of the rules, in which the C library reads and writes the addresses.
struct HostNamePropertyTests {
    @Test(arguments: 1...4 as ClosedRange<UInt64>)
    func canonicalFormsAgreeWithTheReference(seed: UInt64) throws {
        var dice = Dice(seed: seed)
        var kinds: [Int: Int] = [:]
        for _ in 0..<5000 {
            let text: String = Self.text(&dice)
            let host = try? HostName(text)
            try #require(host?.description == Self.reference(text), "\(text)")
            kinds[host.map { $0.addressBytes?.count ?? 0 } ?? -1, default: 0] += 1
            guard let host else { continue }
            try #require(try HostName(host.description) == host, "\(text)")
            var legacy = in_addr()
            try #require(host.isIPAddress || inet_aton(host.description, &legacy) == 0, "\(text) resolves as a number")
        }
        #expect([-1, 0, 4, 16].allSatisfy { kinds[$0, default: 0] > 50 }, "too few of a kind: \(kinds)")
    }

    @Test(arguments: 1...2 as ClosedRange<UInt64>)
    func unicodeSpellingsOfAHostAreThatHost(seed: UInt64) throws {
        var dice = Dice(seed: seed)
        for _ in 0..<500 {
            let plain: String =
                dice.flip()
                ? dice.join(1...4, of: ["api", "a1", "example", "x-y"], with: ".")
                : dice.join(4...4, of: ["0", "10", "127", "255"], with: ".")
            var spelling: String = ""
            for letter in (plain + dice.pick(["", "."])).unicodeScalars {
                let fullWidth = String(try #require(Unicode.Scalar(letter.value + 0xfee0)))
                let forms: [String] =
                    letter == "."
                    ? [".", "\u{3002}", "\u{ff61}", fullWidth]
                    : [String(letter), String(letter).uppercased(), fullWidth, String(letter) + "\u{ad}"]
                spelling += dice.pick(forms)
            }
            try #require(try HostName(spelling).description == plain, "\(spelling)")
        }
    }

    private static func text(_ dice: inout Dice) -> String {
        let octets: [String] = ["0", "1", "9", "10", "127", "192", "255", "256", "01", "0x7f"]
        let groups: [String] = ["0", "0", "0", "0000", "1", "0dB8", "ffff", "FFFF"]
        let labels: [String] = ["a", "API", "x-y", "_s", "1", "0x", "0XfF", "0xg", "cafe", "xn--a"]
        var text: String
        switch dice.number(below: 6) {
        case 0: text = dice.join(1...4, of: labels, with: ".")
        case 1: text = dice.join(1...5, of: (60...64).map { String(repeating: "a", count: $0) }, with: ".")
        case 2: text = dice.join(3...5, of: octets, with: ".")
        case 3: text = dice.join(7...9, of: groups, with: ":")
        case 4: text = dice.join(0...4, of: groups, with: ":") + "::" + dice.join(0...4, of: groups, with: ":")
        default:
            text = dice.pick(["::ffff:", "::", "0:0:0:0:0:FFFF:", "1::"]) + dice.join(4...4, of: octets, with: ".")
        }
        text = dice.pick([text, text, text + ".", "[\(text)]"])
        if dice.number(below: 4) == 0 {
            let place: String.Index = text.index(text.startIndex, offsetBy: dice.number(below: text.count + 1))
            text.insert(dice.pick(Array(".:[]%/@ 0fg-+")), at: place)
        }
        return text
    }

    private static func reference(_ text: String) -> String? {
        if text.contains(":") {
            let bare: String = text.hasPrefix("[") && text.hasSuffix("]") ? String(text.dropFirst().dropLast()) : text
            var bytes = [UInt8](repeating: 0, count: 16)
            guard inet_pton(AF_INET6, bare, &bytes) == 1 else { return nil }
            var buffer = [CChar](repeating: 0, count: 64)
            _ = inet_ntop(AF_INET6, bytes, &buffer, 64)
            let printed = String(decoding: buffer.prefix { $0 != 0 }.map { UInt8($0) }, as: UTF8.self)
            guard printed.contains(".") else { return printed }
            if printed.hasPrefix("::ffff:") { return String(printed.dropFirst(7)) }
            // The C library has dots in the retired IPv4-compatible addresses too.
            let halves: [Int] = [12, 14].map { (index: Int) -> Int in Int(bytes[index]) * 256 + Int(bytes[index + 1]) }
            return "::" + halves.map { String($0, radix: 16) }.joined(separator: ":")
        }
        let name: String = (text.hasSuffix(".") ? String(text.dropLast()) : text).lowercased()
        let labels: [String] = name.components(separatedBy: ".")
        guard name.count <= 253, labels.allSatisfy({ (1...63).contains($0.count) }), let last = labels.last,
            name.allSatisfy({ $0.isLetter || $0.isNumber || "-_.".contains($0) })
        else { return nil }
        guard last.allSatisfy(\.isNumber) || (last.hasPrefix("0x") && last.dropFirst(2).allSatisfy(\.isHexDigit)) else {
            return name
        }
        var address = in_addr()
        return inet_pton(AF_INET, name, &address) == 1 ? name : nil
    }
}
