import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct RevocationRuleTests {
    @Test func blockedKeysApplyToEveryHost() throws {
        let fromFile: TransportPolicy = try load(.pinlatch(["BlockedKeys": .hashes]))
        for policy in [fromFile, try TransportPolicy(blockedKeys: [.of(1), .of(2)])] {
            let rules: HostRules = try policy.rules("any.test")
            #expect(
                rules.blockedKeys == [.of(1), .of(2)] && rules.blockedKeysSource?.keyPath == "Pinlatch > BlockedKeys")
            #expect(policy.warnings.isEmpty)
        }
        #expect(try load(.pinlatch(["BlockedKeys": []])).rules("any.test").blockedKeysSource == nil)
    }

    @Test(arguments: [
        PlistText.domain(.pinned), .pinnedDomains(["a.test": .leafPinned]), .trustKit(["a.test": .trustKitPinned]),
    ])
    func aPinThatIsAlsoBlockedWarns(pins: PlistText) throws {
        func warnings(blocking byte: UInt8) throws -> [PolicyFinding] {
            let key: String = "<key>BlockedKeys</key>\(PlistText(arrayLiteral: .hash(byte)).xml)"
            let own: String = "<key>Pinlatch</key><dict>"
            let xml: String =
                pins.xml.contains(own)
                ? pins.xml.replacingOccurrences(of: own, with: own + key)
                : "<dict>\(own)\(key)</dict>" + pins.xml.dropFirst("<dict>".count)
            return try load(PlistText(xml: xml)).warnings
        }
        try warnings(blocking: 2).expect("\(SPKIHash.of(2)) is also in BlockedKeys")
        #expect(try warnings(blocking: 3).isEmpty)
    }

    @Test func listsAreReadFromFilesAndData() throws {
        let folder = try ScratchFolder()
        let lists: [TestRevocationList] = try (0..<3).map { _ in try TestAuthority().revocationList() }
        try folder.write("two.pem", lists[0].pem + lists[1].pem)
        let entry: PlistText = [
            "RevocationLists": ["two.pem", PlistText(lists[2].der)], "Stapling": "check", "IncludesSubdomains": true,
        ]
        let policy: TransportPolicy = try load(.domain(entry), in: folder.url)
        let rules: HostRules = try policy.rules("a.example.com")
        #expect(rules.revocationLists.map(\.der) == lists.map(\.der) && rules.stapling == .check)
        #expect(rules.revocationListsSource?.keyPath == "Pinlatch > Domains > example.com")
        #expect(
            try policy.rules("other.test").revocationLists.isEmpty && policy.rules("other.test").stapling == .ignore)
    }

    @Test func droppingAParentsRulesMustBeAskedFor() throws {
        let parent: PlistText = [
            "RevocationLists": [PlistText(try TestAuthority().revocationList().der)], "Stapling": "require",
            "IncludesSubdomains": true,
        ]
        errors(loading: PlistText.domains(["a.test": parent, "b.a.test": ["Stapling": "ignore"]]).data)
            .expect("drops the RevocationLists and Stapling of a.test")
        let policy: TransportPolicy = try load(
            .domains(["a.test": parent, "b.a.test": ["InsecureDropsParentRules": true]]))
        #expect(try policy.rules("b.a.test").stapling == .ignore)
        #expect(try policy.droppedRules(for: HostName("b.a.test")).map(\.kind) == [.revocationLists, .stapling])
        #expect(try policy.droppedRules(for: HostName("c.b.a.test")).isEmpty)
    }

    @Test(arguments: [
        Mistake("write an <array>", .pinlatch(["BlockedKeys": .hash(1)])),
        Mistake("BlockedKeys[0]", .pinlatch(["BlockedKeys": ["AAAA"]])),
        Mistake("belongs directly under Pinlatch", .domain(["BlockedKeys": .hashes])),
        Mistake("is empty; add a CRL", .domain(["RevocationLists": []])),
        Mistake("can't read", .domain(["RevocationLists": ["/nonexistent/ca.crl"]])),
        Mistake("RevocationLists[0]", .domain(["RevocationLists": [PlistText(Data([0x30, 0x03, 0x02]))]])),
        Mistake("did you mean require?", .domain(["Stapling": "required"])),
        Mistake("one of ignore, check, require", .domain(["Stapling": true])),
    ])
    func aMistakeFails(mistake: Mistake) { errors(loading: mistake.plist.data).expect(mistake.words) }

    @Test func anEmptyListInCodeIsAnError() {
        let error: PolicyError? = #expect(throws: PolicyError.self) {
            try TransportPolicy(domains: ["a.test": DomainPolicy(revocationLists: [])])
        }
        (error?.findings ?? []).expect("RevocationLists: is empty")
    }
}
