import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct PolicyFileTests {
    /// The ways in which editors save text.
    static let savings: [@Sendable (String) -> Data?] = [
        { Data($0.utf8) }, { Data(("\u{feff}" + $0).utf8) }, { Data($0.dropLast().utf8) },
        { Data($0.replacingOccurrences(of: "\n", with: "\r\n").utf8) },
        { Data($0.replacingOccurrences(of: "\n", with: "\r").utf8) },
        { $0.data(using: .utf16LittleEndian) }, { $0.data(using: .utf16BigEndian) },
        { ("\u{feff}" + $0).data(using: .utf16BigEndian) },
        { ("\u{feff}" + $0.replacingOccurrences(of: "\n", with: "\r\n")).data(using: .utf16LittleEndian) },
    ]

    let folder: ScratchFolder
    let root: X509Certificate
    let other: X509Certificate
    let leaf: X509Certificate

    init() throws {
        folder = try ScratchFolder()
        let authority = try TestAuthority()
        root = authority.certificate
        other = try TestAuthority().certificate
        leaf = try authority.issue(for: "example.com").certificate
        try folder.write("certs/root #1 100%.cer", root.der)
    }

    @Test(arguments: savings.indices)
    func aPolicyMeansTheSameHoweverItIsSaved(saving: Int) throws {
        let plist: PlistText = .domains(["bücher.test": ["Pins": [.hash(1)]]])
        let file: URL = try folder.write("Policy.plist", try #require(Self.savings[saving](plist.document)))
        let policy = try TransportPolicy(contentsOf: file)
        #expect(try policy.pins("xn--bcher-kva.test") == [[1]])
        #expect(
            try policy.rules("bücher.test").pinSets.first?.source.description
                == "Policy.plist, Pinlatch > Domains > bücher.test")
        policy.warnings.expect("Policy.plist:8: warning: ")
    }

    @Test(arguments: [
        ([0xd83d, 0xde00], true), ([0xd83d], false), ([0xde00], false), ([0xd83d, 0x41, 0xde00], false),
    ])
    func utf16NeedsWholeSurrogatePairs(units: [UInt16], isWhole: Bool) throws {
        let text: [UInt16] = Array("<dict><key>Pinlatch</key><dict/><!-- ".utf16) + units + Array(" --></dict>".utf16)
        let plist = Data(text.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xff)] })
        do {
            _ = try TransportPolicy(plist: plist)
            #expect(isWhole)
        } catch {
            #expect(!isWhole && "\(error)".contains("begins like UTF-16"), "\(error)")
        }
    }

    @Test(arguments: savings.indices)
    func aPEMFileMeansTheSameHoweverItIsSaved(saving: Int) throws {
        let text: String = "# Our roots, © us\n\(root.pem)\nsubject=the spare\n\(other.pem)"
        try folder.write("roots.pem", try #require(Self.savings[saving](text)))
        let policy: TransportPolicy = try load(.domain(["Anchors": ["roots.pem"]]), in: folder.url)
        #expect(try policy.rules("example.com").anchors?.anchors.map(\.certificate) == [root, other])
    }

    @Test func aFileIsRelativeAbsoluteOrInline() throws {
        let absolute: URL = try folder.write("other.pem", other.pem)
        let plist: PlistText = .pinlatch([
            "AdditionalAnchors": [PlistText(absolute.path), PlistText(Data(root.pem.utf8))],
            "Domains": [
                "a.test": [
                    "Anchors": [["Certificate": "../certs/root #1 100%.cer", "NotBefore": "2027-01-01"]],
                    "Pins": [["Certificate": PlistText(leaf.der), "Position": "leaf"]],
                ]
            ],
        ])
        let policy = try TransportPolicy(contentsOf: folder.write("app/Policy.plist", plist.data))
        #expect(policy.additionalAnchors == [other, root])
        #expect(policy.additionalAnchorsSource?.keyPath == "Pinlatch > AdditionalAnchors")
        let rules: HostRules = try policy.rules("a.test")
        #expect(rules.anchors?.anchors == [Anchor(root, window: ValidityWindow(notBefore: newYear))])
        #expect(rules.pinSets.map(\.pins) == [[Pin(certificate: leaf, position: .leaf)]])
    }

    @Test(arguments: [
        ("missing.cer", "No such file"), ("certs", "not a regular file"), ("pipe", "not a regular file"),
        ("empty.pem", "no certificate found"), ("cut.pem", "no END line"), ("", "write a file's path"),
        ("-----BEGIN CERTIFICATE-----", "put them in <data>"),
    ])
    func aFileThatCannotBeReadFails(path: String, words: String) throws {
        try folder.write("empty.pem", "")
        try folder.write("cut.pem", root.pem + other.pem.prefix(200))
        try #require(mkfifo(folder.url.appending(path: "pipe").path, 0o600) == 0)
        let file = PlistText(path)
        for plist in [
            .domain(["Anchors": [file]]), .pin(["Certificate": file]), .pinlatch(["AdditionalAnchors": [file]]),
        ]
            as [PlistText]
        {
            errors(loading: plist.data, in: folder.url).expect(words)
        }
    }

    @Test func aRelativePathNeedsAFolder() {
        errors(loading: PlistText.domain(["Anchors": ["Package.swift"]]).data).expect("relativeTo")
    }

    @Test func aMissingPolicyIsAnError() throws {
        let error: PolicyError = try #require(throws: PolicyError.self) {
            try TransportPolicy(contentsOf: folder.url.appending(path: "None.plist"))
        }
        error.findings.expect("No such file")
    }

    @Test func aChildMayNotSilentlyTradeAnchorsForPins() throws {
        let parent: PlistText = ["Anchors": [PlistText(root.der)], "IncludesSubdomains": true]
        errors(loading: PlistText.domains(["a.test": parent, "b.a.test": .pinned]).data).expect("drops the Anchors")
        let child: PlistText = ["Pins": .hashes, "InsecureDropsParentRules": true]
        #expect(try load(.domains(["a.test": parent, "b.a.test": child])).rules("b.a.test").anchors == nil)
    }

    @Test func pinningAWholeChainWarns() throws {
        let chain = PlistText(Data((leaf.pem + root.pem).utf8))
        let unplaced = try load(.pin(["Certificate": chain]))
        unplaced.warnings.expect("its CAs are not pinned")
        #expect(try unplaced.rules("example.com").pinSets.flatMap(\.pins).compactMap(\.certificate) == [leaf])
        let anywhere = try load(.pin(["Certificate": chain, "Position": "any"])).rules("example.com")
        #expect(anywhere.pinSets.flatMap(\.pins).compactMap(\.certificate) == [leaf, root])
        #expect(try load(.pin(["Certificate": PlistText(Data((other.pem + root.pem).utf8))])).warnings.isEmpty)
    }
}
