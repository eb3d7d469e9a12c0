import Foundation
import PinlatchAttest
import Testing

struct PublicURLTests {
    @Test(arguments: [
        ("HTTPS://Example.com:443", "/a?b", "https://example.com/a?b"),
        ("https://example.com", "//example.net/", "https://example.com//example.net/"),
        ("http://[::1]:8080/v1/", "/", "http://[::1]:8080/v1/"),
        ("https://example.com/v1", "https://EXAMPLE.com:443/v1?a", "https://example.com/v1?a"),
    ])
    func aTargetIsJoinedToThePublicURL(url: String, target: String, expected: String) throws {
        #expect(try PublicURL(#require(URL(string: url))).targetURI(for: target) == expected)
    }

    @Test(arguments: [
        ("https://example.net/v1/a", "not under"), ("http://example.com/v1/a", "not under"),
        ("https://example.com/v10", "not under"), ("*", "neither"), ("", "neither"), (".example.net/", "neither"),
        ("/a b", "undecoded"), ("/a\n", "undecoded"), ("/a#b", "undecoded"),
    ])
    func anyOtherTargetIsRefused(target: String, reason: String) throws {
        let url = try PublicURL(#require(URL(string: "https://example.com/v1")))
        let failure: AttestationFailure = try #require(throws: AttestationFailure.self) {
            try url.targetURI(for: target)
        }
        #expect(failure.step == .malformed && failure.reason.contains(reason))
    }

    @Test(arguments: [
        ("example.com", "must start"), ("https://u@example.com", "user name"), ("https://example.com/?a", "query"),
    ])
    func anUnusableURLIsTheServersMistake(text: String, reason: String) throws {
        let url: URL = try #require(URL(string: text))
        let error: AttestationSetupError = try #require(throws: AttestationSetupError.self) { try PublicURL(url) }
        #expect(error.description.contains(reason))
    }
}
