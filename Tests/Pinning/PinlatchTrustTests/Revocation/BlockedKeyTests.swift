import PinlatchTesting
import PinlatchTrust
import Testing

struct BlockedKeyTests {
    @Test(arguments: 0..<3) func refusesAKeyAnywhereOnThePath(place: Int) throws {
        let bench = try RevocationBench()
        let key: SPKIHash = [bench.leaf, bench.issuer.certificate, bench.root.certificate][place].keyHash
        try bench.judge(blocking: [key]).expectRevoked("has the blocked key \(key)")
        try bench.judge(blocking: [TestKey().hash]).expectPass()
    }

    @Test func takesAPathThatAvoidsABlockedRoot() throws {
        let bench = try RevocationBench()
        let other = try TestAuthority()
        let chain: [X509Certificate] = bench.server.chain + [try other.crossSign(bench.issuer).certificate]
        let roots: [X509Certificate] = [bench.root.certificate, other.certificate]
        let verdict: Verdict = try bench.judge(chain, blocking: [bench.root.key.hash], anchors: roots).get()
        #expect(verdict.chain.certificates.last == other.certificate)
        try bench.judge(chain, blocking: [bench.issuer.key.hash], anchors: roots).expectRevoked("blocked key")
    }
}
