import Foundation
import Pinlatch
import Testing

@Suite struct CookieJarTests {
    let jar: CookieJar = .init()
    /// 15 January 2027, 08:00 UTC.
    let start: Date = .init(timeIntervalSince1970: 1_800_000_000)

    func store(_ lines: [String], from address: String = "https://a.test/") throws {
        jar.store(lines, from: try RequestTarget(address), at: start)
    }

    func header(_ address: String = "https://a.test/", after seconds: TimeInterval = 0) throws -> String? {
        jar.header(for: try RequestTarget(address), at: start + seconds)
    }

    func pairs(_ address: String = "https://a.test/", after seconds: TimeInterval = 0) throws -> [String] {
        try header(address, after: seconds)?.components(separatedBy: "; ") ?? []
    }

    @Test(arguments: [
        ("a.test", "", "a.test:8", true), ("a.test", "", "x.a.test", false), ("x.a.test", "", "a.test", false),
        ("a.test", "a.test", "x.a.test", true), ("x.a.test", ".A.test", "y.a.test", true),
        ("x.a.test", "a.test", "xa.test", false), ("xa.test", "a.test", "a.test", false),
        ("a.test", "b.test", "b.test", false), ("a.test", "b.test", "a.test", false),
        ("a.test", "x.a.test", "x.a.test", false), ("a.test", "test", "b.test", false),
        ("a.co.uk", "co.uk", "b.co.uk", false), ("a.co.uk", "CO.UK.", "b.co.uk", false),
        ("x.a.co.uk", "a.co.uk", "y.a.co.uk", true), ("a.github.io", "github.io", "b.github.io", false),
        ("github.io", "github.io", "github.io", true), ("github.io", "github.io", "a.github.io", false),
        ("a.xn--55qx5d.cn", "xn--55qx5d.cn", "b.xn--55qx5d.cn", false),
        ("192.0.2.1", "192.0.2.1", "192.0.2.1", true), ("192.0.2.1", "0.2.1", "192.0.2.1", false),
    ])
    func theDomainDecidesWhoGetsIt(sender: String, domain: String, receiver: String, isSent: Bool) throws {
        try store(["k=v; Domain=\(domain)"], from: "https://\(sender)")
        #expect(try header("https://\(receiver)") == (isSent ? "k=v" : nil))
    }

    @Test func aFloodOverHTTPFromManyHostsEvictsNoSecureCookie() throws {
        try store(["session=1; Secure", "plain=1"])
        for host in 0..<20 { try store((0..<160).map { "k\($0)=v" }, from: "http://h\(host).test/") }
        #expect(try header() == "session=1")
    }

    @Test func withNoSuffixListEachCookieStaysWithItsHost() throws {
        let jar = CookieJar(suffixes: nil)
        jar.store(["k=v; Domain=a.test", "j=v; Domain=b.test"], from: try RequestTarget("https://x.a.test"), at: start)
        let sent = try ["x.a.test", "a.test", "y.a.test", "y.x.a.test"].map {
            jar.header(for: try RequestTarget("https://\($0)"), at: start)
        }
        #expect(sent == ["k=v", nil, nil, nil])
    }

    @Test(arguments: [
        ("/a/b?c/d", "", "/a", true), ("/a/b", "", "/a/c", true), ("/a/b", "", "/ab", false), ("/a", "", "/b", true),
        ("/", "/a/", "/a/b", true), ("/", "/a/", "/a", false), ("/", "/a", "/a?b", true), ("/", "/a", "/A", false),
        ("/a/b", "x", "/", false), ("/a/b", "/", "/", true),
    ])
    func thePathDecidesWhoGetsIt(sender: String, path: String, receiver: String, isSent: Bool) throws {
        try store(["k=v; Path=\(path)"], from: "https://a.test\(sender)")
        #expect(try header("https://a.test\(receiver)") == (isSent ? "k=v" : nil))
    }

    @Test(
        arguments: [
            (" k = v w ;x", "k=v w"), ("k=", "k="), ("k=\"a=b\"", "k=\"a=b\""), ("k=é", "k=é"),
            ("k=v;\u{301}x", "k=v"), ("k=v;\tSecure", "k=v"), ("", nil), ("k", nil), ("=v", nil), (";k=v", nil),
            ("k=v\r\nX: y", nil), ("k=\0", nil), ("k=a\tb", nil), ("k=v; x=\u{7F}", nil),
            ("__Secure-k=v; secure", "__Secure-k=v"), ("__Secure-k=v", nil), ("__SECURE-k=v", nil),
            ("__Host-k=v; Secure; Path=/", "__Host-k=v"), ("__Host-k=v; Path=/", nil), ("__host-k=v; Secure", nil),
            ("__Host-k=v; Secure; Path=/; Domain=a.test", nil),
        ] as [(String, String?)])
    func aLineIsReadOrIgnored(line: String, expected: String?) throws {
        try store([line])
        #expect(try header() == expected)
    }

    @Test(arguments: [
        ("Max-Age=60", 59, true), ("Max-Age=60", 60, false), ("Max-Age=0", 0, false), ("Max-Age=-1", 0, false),
        ("Max-Age=99999999999999999999", 999, true), ("Max-Age=1x", 999, true), ("Expires=soon", 999, true),
        ("Expires=Fri, 15 Jan 2027 08:01:00 GMT", 59, true), ("Expires=Fri, 15-Jan-27 08:01:00 GMT", 60, false),
        ("Expires=Thu, 01-Jan-70 00:00:01 GMT", 0, false), ("Expires=Wed, 31 Dec 1969 23:59:59 GMT", 0, false),
        ("Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT", 0, true),
    ])
    func itEndsWhenItSays(attributes: String, seconds: Int, isSent: Bool) throws {
        try store(["k=old"])
        try store(["k=v; \(attributes)"])
        #expect(try header(after: TimeInterval(seconds)) == (isSent ? "k=v" : nil))
    }

    @Test func longerPathsComeFirstAndAReplacementKeepsItsPlace() throws {
        try store(["a=1", "b=1", "c=1; Path=/x", "a=2"])
        #expect(try header("https://a.test/x") == "c=1; a=2; b=1")
    }

    @Test func httpNeitherSetsNorGetsASecureCookie() throws {
        try store(["a=1; Secure", "b=1"])
        try store(["c=1; Secure", "d=1"], from: "http://a.test")
        #expect(try header() == "a=1; b=1; d=1")
        #expect(try header("http://a.test") == "b=1; d=1")
    }

    @Test(arguments: ["k=forged", "k=; Max-Age=0", "k=forged; Path=/x", "k=forged; Domain=a.test"])
    func httpCannotDisplaceASecureCookie(line: String) throws {
        try store(["k=v; Secure"], from: "https://x.a.test")
        try store([line], from: "http://x.a.test")
        #expect(try header("https://x.a.test/x") == "k=v")
        try store([line], from: "https://x.a.test")
        #expect(try header("https://x.a.test/x") != "k=v")
    }

    @Test func aCookieMayHave4096Bytes() throws {
        let value = String(repeating: "v", count: 4095)
        try store(["a=\(value)", "bb=\(value)"])
        #expect(try header() == "a=\(value)")
    }

    @Test func aFullDomainLosesTheExpiredAndThenTheLeastUsedButNoSecureCookie() throws {
        let filling = (0..<CookieJar.domainLimit - 4).map { "k\($0)=v" }
        try store(["safe=v; Secure; Path=/x", "used=v", "idle=v; Path=/x"] + filling + ["brief=v; Max-Age=1"])
        #expect(try pairs().count == CookieJar.domainLimit - 2)
        jar.store(["new=1", "newer=1"], from: try RequestTarget("http://a.test"), at: start + 1)
        #expect(try pairs("https://a.test/x", after: 1) == ["safe=v", "used=v"] + filling + ["new=1", "newer=1"])
    }

    @Test func aFullJarLosesTheLeastUsed() throws {
        let lines = (0..<100).map { "k\($0)=v" }
        let hosts = (0...CookieJar.totalLimit / 100).map { "https://h\($0).test" }
        for host in hosts.dropLast() { try store(lines, from: host) }
        #expect(try pairs(hosts[0]) == lines)
        try store(lines, from: hosts[hosts.count - 1])
        #expect(try hosts.map { try pairs($0).count } == hosts.indices.map { $0 == 1 ? 0 : 100 })
    }
}
