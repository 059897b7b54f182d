internal import CSealwaxSodium

/// Signal's XEdDSA, revision 1: an Ed25519 signature by an X25519 key. The names are the specification's.
///
/// A signature here is `A ‖ R ‖ s`. With the Edwards key `A` in it, ``Ed25519`` checks it.
enum XEdDSA {
    static let signatureSize: Int = 96
    static let randomSize: Int = 64

    /// `random` is the specification's `Z`, and must be fresh.
    static func sign(_ message: RawBytes, privateKey: RawBytes, random: RawBytes) -> [UInt8] {
        withScratch(64 + 4 * 32 + signatureSize) { scratch in
            let wide = scratch.part(at: 0, count: 64)
            let (a, minusA) = (scratch.part(at: 64, count: 32), scratch.part(at: 96, count: 32))
            let (r, h) = (scratch.part(at: 128, count: 32), scratch.part(at: 160, count: 32))
            let signature = scratch.part(from: 192)
            let (pointA, pointR) = (signature.part(at: 0, count: 32), signature.part(at: 32, count: 32))

            // calculate_key_pair, from the scalar as X25519 clamps it. A mask chooses a or -a, and no branch.
            wide.wipe()
            wide.put(privateKey)
            wide[0] &= 248
            wide[31] = wide[31] & 127 | 64
            crypto_core_ed25519_scalar_reduce(a.pointer, wide.pointer)
            _ = crypto_scalarmult_ed25519_base_noclamp(pointA.pointer, a.pointer)
            crypto_core_ed25519_scalar_negate(minusA.pointer, a.pointer)
            let isNegative = pointA[31].mask(in: 128...255)
            for index in a.indices { a[index] ^= isNegative & (a[index] ^ minusA[index]) }
            pointA[31] &= 127

            let hash1 = [0xFE] + [UInt8](repeating: 0xFF, count: 31)
            hash1.withUnsafeBytes { reduce([$0, a.readOnly, message, random], through: wide, into: r) }
            _ = crypto_scalarmult_ed25519_base_noclamp(pointR.pointer, r.pointer)
            reduce([pointR.readOnly, pointA.readOnly, message], through: wide, into: h)
            crypto_core_ed25519_scalar_mul(wide.pointer, h.pointer, a.pointer)
            crypto_core_ed25519_scalar_add(signature.part(from: 64).pointer, r.pointer, wide.pointer)
            return [UInt8](signature)
        }
    }

    /// The X25519 key that this Edwards key stands for. Nil for a point that `sign` never gives.
    static func publicKey(of edwardsKey: [UInt8]) -> [UInt8]? {
        var key = [UInt8](repeating: 0, count: 32)
        guard edwardsKey.count == 32, edwardsKey[31] < 128 else { return nil }
        return crypto_sign_ed25519_pk_to_curve25519(&key, edwardsKey) == 0 ? key : nil
    }

    /// SHA-512 of the parts, modulo the order of the group. Finishing wipes the state.
    private static func reduce(_ parts: [RawBytes], through wide: MutableRawBytes, into scalar: MutableRawBytes) {
        var state = crypto_hash_sha512_state()
        crypto_hash_sha512_init(&state)
        for part in parts { crypto_hash_sha512_update(&state, part.pointer, UInt64(part.count)) }
        crypto_hash_sha512_final(&state, wide.pointer)
        crypto_core_ed25519_scalar_reduce(scalar.pointer, wide.pointer)
    }
}
