-- {"now": 1800000000.0, "decisions": [{"id": "d1-1-551b280d1007", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-2-9facd77510f0", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-3-25cbaf86619a-1", "arm": "b", "probability": 0.5, "fallback": true}, {"id": "d1-4-65b22622681f-2", "arm": "c", "probability": 0.5, "fallback": true}, {"id": "d1-5-9d241bd7c982", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-6-6f386dd879b9-2", "arm": "c", "probability": 0.5, "fallback": true}, {"id": "d1-7-ffec46d6cc87", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-8-a5a0a245a58-2", "arm": "c", "probability": 0.5, "fallback": true}, {"id": "d1-9-de50d48f3eba-2", "arm": "c", "probability": 0.5, "fallback": true}, {"id": "d1-10-aecbf1dbd8c2", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-11-5fd76d7669f1", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-12-2c885fa5e062", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-13-ae2d5f3e4da3", "arm": "b", "probability": 0.5, "fallback": false}, {"id": "d1-14-34d22563287d", "arm": "c", "probability": 0.5, "fallback": false}, {"id": "d1-15-d5c0aa9d13fa", "arm": "c", "probability": 0.5, "fallback": false}]}
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.armwise_changes (
    experiment integer NOT NULL,
    number integer NOT NULL,
    at double precision NOT NULL,
    action text NOT NULL,
    arm text,
    settings text NOT NULL
);
CREATE TABLE public.armwise_decisions (
    experiment integer NOT NULL,
    number bigint NOT NULL,
    token bigint NOT NULL,
    unit text,
    at double precision NOT NULL,
    period integer NOT NULL,
    eligible text NOT NULL,
    arm integer NOT NULL,
    probability double precision NOT NULL,
    context text,
    probabilities text
);
CREATE TABLE public.armwise_experiments (
    id integer NOT NULL,
    name text NOT NULL,
    created double precision NOT NULL,
    definition text NOT NULL,
    settings text NOT NULL
);
CREATE TABLE public.armwise_fallbacks (
    experiment integer NOT NULL,
    decision bigint NOT NULL,
    arm integer NOT NULL,
    at double precision NOT NULL,
    probability double precision NOT NULL,
    context text
);
CREATE TABLE public.armwise_heads (
    experiment integer NOT NULL,
    revision bigint NOT NULL,
    decisions bigint NOT NULL,
    latest double precision NOT NULL
);
CREATE TABLE public.armwise_lessons (
    experiment integer NOT NULL,
    decision bigint NOT NULL,
    units integer NOT NULL,
    total double precision NOT NULL,
    squares double precision NOT NULL
);
CREATE TABLE public.armwise_models (
    experiment integer NOT NULL,
    decisions bigint NOT NULL,
    gains text NOT NULL,
    model bytea NOT NULL
);
CREATE TABLE public.armwise_periods (
    experiment integer NOT NULL,
    number integer NOT NULL,
    start bigint NOT NULL,
    capacity bigint NOT NULL,
    opened double precision NOT NULL,
    latest double precision,
    shares text NOT NULL
);
CREATE TABLE public.armwise_rewards (
    experiment integer NOT NULL,
    decision bigint NOT NULL,
    event text NOT NULL COLLATE pg_catalog."C",
    value double precision NOT NULL,
    at double precision NOT NULL,
    late integer NOT NULL
);
CREATE TABLE public.armwise_schema (
    version integer NOT NULL
);
CREATE TABLE public.armwise_sums (
    experiment integer NOT NULL,
    period integer NOT NULL,
    eligible text NOT NULL COLLATE pg_catalog."C",
    arm integer NOT NULL,
    units bigint NOT NULL,
    answered bigint NOT NULL,
    rewards bigint NOT NULL,
    late bigint NOT NULL,
    fallbacks bigint NOT NULL,
    total double precision NOT NULL,
    squares double precision NOT NULL,
    largest double precision NOT NULL
);
CREATE TABLE public.armwise_units (
    experiment integer NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    decision bigint,
    linked_to text
);
INSERT INTO public.armwise_changes VALUES
	(1, 0, 1800000000, 'add', 'c', '{"arms":[{"name":"a"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null}'),
	(1, 1, 1800000000, 'pause', 'a', '{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null}');
INSERT INTO public.armwise_decisions VALUES
	(1, 1, 93575124422663, '0', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 2, 175564697964784, '1', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 3, 41556753408410, '2', 1800000000, 1, '', 0, 0.5, NULL, NULL),
	(1, 4, 111815818373151, '3', 1800000000, 1, '', 0, 0.5, NULL, NULL),
	(1, 5, 172778411510146, '4', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 6, 122288151755193, '5', 1800000000, 1, '', 0, 0.5, NULL, NULL),
	(1, 7, 281390265846919, '6', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 8, 11381833488984, '7', 1800000000, 1, '', 0, 0.5, NULL, NULL),
	(1, 9, 244438744907450, '8', 1800000000, 1, '', 0, 0.5, NULL, NULL),
	(1, 10, 192190959311042, '9', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 11, 105378859084273, '10', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 12, 48964231880802, '11', 1800000000, 1, '', 1, 0.5, NULL, NULL),
	(1, 13, 191509894679971, '12', 1800000000, 2, '', 1, 0.5, NULL, NULL),
	(1, 14, 58077175031933, '13', 1800000000, 2, '', 2, 0.5, NULL, NULL),
	(1, 15, 235023472858106, '14', 1800000000, 2, '', 2, 0.5, NULL, NULL),
	(2, 1, 8390767948619, '0', 1800000000, 1, '', 0, 0.5, '{"device":"desk","age":30}', '[0.5,0.5]'),
	(2, 2, 64679743167906, '1', 1800000000, 1, '', 1, 0.5, '{"device":"phone","age":31}', '[0.5,0.5]'),
	(2, 3, 15121609036509, '2', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":32}', '[0.5,0.5]'),
	(2, 4, 164818969530822, '3', 1800000000, 1, '', 1, 0.5, '{"device":"phone","age":30}', '[0.5,0.5]'),
	(2, 5, 106079867781741, '4', 1800000000, 1, '', 0, 0.5, '{"device":"desk","age":31}', '[0.5,0.5]'),
	(2, 6, 160432483673098, '5', 1800000000, 1, '', 0, 0.5, '{"device":"phone","age":32}', '[0.5,0.5]'),
	(2, 7, 261567325914784, '6', 1800000000, 1, '', 0, 0.5, '{"device":"desk","age":30}', '[0.5,0.5]'),
	(2, 8, 224082159857571, '7', 1800000000, 1, '', 1, 0.5, '{"device":"phone","age":31}', '[0.5,0.5]'),
	(2, 9, 172114337586288, '8', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":32}', '[0.5,0.5]'),
	(2, 10, 234609126516386, '9', 1800000000, 1, '', 1, 0.5, '{"device":"phone","age":30}', '[0.5,0.5]'),
	(2, 11, 152435385403787, '10', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 12, 215167035330787, '11', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 13, 100081577215261, '12', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 14, 132070580826983, '13', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 15, 136315987841350, '14', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]'),
	(2, 16, 240304901908804, '15', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]'),
	(2, 17, 278458993351722, '16', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 18, 1843610800059, '17', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 19, 178037157263414, '18', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 20, 227194880909601, '19', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 21, 191009792156648, '20', 1800000000, 1, '', 0, 0.15, '{"device":"desk","age":32}', '[0.15,0.85]'),
	(2, 22, 40920389915498, '21', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]'),
	(2, 23, 223717662642330, '22', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 24, 9837522011522, '23', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 25, 210074806385565, '24', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 26, 15138787941410, '25', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 27, 272386609563582, '26', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]'),
	(2, 28, 39655984431187, '27', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]'),
	(2, 29, 280339461405930, '28', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 30, 274750790522480, '29', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 31, 41773633660046, '30', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 32, 238044419412892, '31', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 33, 47046964421988, '32', 1800000000, 1, '', 0, 0.15, '{"device":"desk","age":32}', '[0.15,0.85]'),
	(2, 34, 245815861914073, '33', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]'),
	(2, 35, 29020646885278, '34', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 36, 146806319406836, '35', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 37, 85669385543713, '36', 1800000000, 1, '', 0, 0.15, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 38, 184739974142899, '37', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 39, 9486439994863, '38', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]'),
	(2, 40, 91763600553840, '39', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]'),
	(2, 41, 55570120089115, '40', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]'),
	(2, 42, 246091404442842, '41', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]'),
	(2, 43, 252890946959470, '42', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]'),
	(2, 44, 131892312685430, '43', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]'),
	(2, 45, 174569421224667, '44', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]');
INSERT INTO public.armwise_experiments VALUES
	(1, 'shop', 1800000000, '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null}', '{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null}'),
	(2, 'personal', 1800000000, '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null}', '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null}');
INSERT INTO public.armwise_fallbacks VALUES
	(1, 3, 1, 1800000000, 0.5, NULL),
	(1, 4, 2, 1800000000, 0.5, NULL),
	(1, 6, 2, 1800000000, 0.5, NULL),
	(1, 8, 2, 1800000000, 0.5, NULL),
	(1, 9, 2, 1800000000, 0.5, NULL);
INSERT INTO public.armwise_heads VALUES
	(1, 2955764011266572859, 15, 1800000000),
	(2, 3559109909566928852, 45, 1800000000);
INSERT INTO public.armwise_lessons VALUES
	(2, 39, 0, 1, 1),
	(2, 40, 0, 1, 1),
	(2, 41, 0, 1, 1),
	(2, 42, 0, 1, 1),
	(2, 43, 0, 1, 1),
	(2, 44, 0, 1, 1),
	(2, 45, 0, 1, 1);
INSERT INTO public.armwise_models VALUES
	(2, 38, '[[[38.0,24.0,24.0],[-7.686274509803923,8.647058823529415,8.647058823529415],[41.671664744329114,3.560553633217994,3.560553633217994],[26.90196078431373,20.176470588235297,20.176470588235297]]]', '\x504b03042d0000000000000021004f89a877ffffffffffffffff0900140061626f75742e6e707901001000b701000000000000b701000000000000934e554d5059010076007b276465736372273a20277c7531272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a20283331312c292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a7b2276657273696f6e223a20312c2022706f6c696379223a20226c696e756362222c202262696e617279223a20747275652c2022656e636f646572223a207b226e616d6573223a205b22616765222c20226465766963653d6465736b222c20226465766963653d70686f6e65225d2c20226e756d62657273223a207b22616765223a207b22636f6c756d6e223a20302c20227479706963616c223a2033302e3937333638343231303532363331352c20227365656e223a2033382c2022666c6167223a206e756c6c2c20226c617465223a2066616c73657d7d2c20226c6576656c73223a207b22646576696365223a207b226465736b223a20312c202270686f6e65223a20327d7d2c2022726f7773223a2033382c20227368617065223a20226e616d6564222c202277616974696e67223a205b5d7d7d504b03042d00000000000000210094e14ca5ffffffffffffffff0a0014006f726967696e2e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a000000000000000000000000000000000000000000003e40000000000000f03f0000000000000000504b03042d0000000000000021008e7297f4ffffffffffffffff070014006c6f772e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a000000000000000000000000000000000000000000000000000000000000f0bf0000000000000000504b03042d0000000000000021006f1a6035ffffffffffffffff08001400686967682e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a0000000000000000000000000000f03f00000000000000400000000000000000000000000000f03f504b03042d000000000000002100f0177ed9ffffffffffffffff0800140073756d732e6e70790100100010020000000000001002000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028322c20352c2035292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a00000000000026400000000000002640000000000000244000000000000026c00000000000002640000000000000264000000000000031400000000000002e4000000000000026c0000000000000264000000000000024400000000000002e40000000000000394000000000000024c0000000000000244000000000000026c000000000000026c000000000000024c0000000000000264000000000000026c000000000000026400000000000002640000000000000244000000000000026c000000000000026400000000000002a400000000000002a400000000000002a40000000000000000000000000000000000000000000002a400000000000003540000000000000364000000000000020c000000000000020400000000000002a400000000000003640000000000000424000000000000022c00000000000002240000000000000000000000000000020c000000000000022c0000000000000204000000000000020c000000000000000000000000000002040000000000000224000000000000020c00000000000002040504b01022d032d0000000000000021004f89a877b7010000b701000009000000000000000000000080010000000061626f75742e6e7079504b01022d032d00000000000000210094e14ca5a8000000a80000000a00000000000000000000008001f20100006f726967696e2e6e7079504b01022d032d0000000000000021008e7297f4a8000000a80000000700000000000000000000008001d60200006c6f772e6e7079504b01022d032d0000000000000021006f1a6035a8000000a80000000800000000000000000000008001b7030000686967682e6e7079504b01022d032d000000000000002100f0177ed9100200001002000008000000000000000000000080019904000073756d732e6e7079504b0506000000000500050010010000e30600000000');
INSERT INTO public.armwise_periods VALUES
	(1, 1, 0, 100, 1800000000, 1800000000, '[0.5,0.5]'),
	(1, 2, 12, 100, 1800000000, NULL, '[0.0,0.5,0.5]'),
	(2, 1, 0, 100, 1800000000, NULL, '[0.5,0.5]');
INSERT INTO public.armwise_rewards VALUES
	(1, 1, 'e1', 20, 1800000000, 0),
	(1, 1, 'e2', 30, 1800000000, 0),
	(1, 2, 'e3', 7.5, 1800000000, 0),
	(2, 1, '0', 0, 1800000000, 0),
	(2, 2, '0', 0, 1800000000, 0),
	(2, 3, '1', 1, 1800000000, 0),
	(2, 4, '0', 0, 1800000000, 0),
	(2, 5, '0', 0, 1800000000, 0),
	(2, 6, '1', 1, 1800000000, 0),
	(2, 7, '0', 0, 1800000000, 0),
	(2, 8, '0', 0, 1800000000, 0),
	(2, 9, '1', 1, 1800000000, 0),
	(2, 10, '0', 0, 1800000000, 0),
	(2, 11, '1', 1, 1800000000, 0),
	(2, 12, '0', 0, 1800000000, 0),
	(2, 13, '1', 1, 1800000000, 0),
	(2, 14, '1', 1, 1800000000, 0),
	(2, 15, '1', 1, 1800000000, 0),
	(2, 16, '1', 1, 1800000000, 0),
	(2, 17, '1', 1, 1800000000, 0),
	(2, 18, '1', 1, 1800000000, 0),
	(2, 19, '1', 1, 1800000000, 0),
	(2, 20, '1', 1, 1800000000, 0),
	(2, 21, '0', 0, 1800000000, 0),
	(2, 22, '1', 1, 1800000000, 0),
	(2, 23, '1', 1, 1800000000, 0),
	(2, 24, '1', 1, 1800000000, 0),
	(2, 25, '1', 1, 1800000000, 0),
	(2, 26, '0', 0, 1800000000, 0),
	(2, 27, '1', 1, 1800000000, 0),
	(2, 28, '1', 1, 1800000000, 0),
	(2, 29, '1', 1, 1800000000, 0),
	(2, 30, '0', 0, 1800000000, 0),
	(2, 31, '1', 1, 1800000000, 0),
	(2, 32, '1', 1, 1800000000, 0),
	(2, 33, '0', 0, 1800000000, 0),
	(2, 34, '1', 1, 1800000000, 0),
	(2, 35, '1', 1, 1800000000, 0),
	(2, 36, '0', 0, 1800000000, 0),
	(2, 37, '0', 0, 1800000000, 0),
	(2, 38, '1', 1, 1800000000, 0),
	(2, 39, '1', 1, 1800000000, 0),
	(2, 40, '1', 1, 1800000000, 0),
	(2, 41, '1', 1, 1800000000, 0),
	(2, 42, '1', 1, 1800000000, 0),
	(2, 43, '1', 1, 1800000000, 0),
	(2, 44, '1', 1, 1800000000, 0),
	(2, 45, '1', 1, 1800000000, 0);
INSERT INTO public.armwise_schema VALUES
	(1);
INSERT INTO public.armwise_sums VALUES
	(1, 1, '', 1, 7, 2, 3, 0, 0, 57.5, 2556.25, 50),
	(1, 2, '', 1, 1, 0, 0, 0, 0, 0, 0, 0),
	(1, 2, '', 2, 2, 0, 0, 0, 0, 0, 0, 0),
	(1, 1, '', 0, 5, 0, 0, 0, 5, 0, 0, 0),
	(2, 1, '', 0, 20, 20, 20, 0, 0, 14, 14, 1),
	(2, 1, '', 1, 25, 25, 25, 0, 0, 17, 17, 1);
INSERT INTO public.armwise_units VALUES
	(1, '1', 2, NULL),
	(1, '10', 11, NULL),
	(1, '11', 12, NULL),
	(1, '2', 3, NULL),
	(1, '3', 4, NULL),
	(1, '4', 5, NULL),
	(1, '5', 6, NULL),
	(1, '6', 7, NULL),
	(1, '7', 8, NULL),
	(1, '8', 9, NULL),
	(1, '9', 10, NULL),
	(1, '0', NULL, 'user'),
	(1, 'user', 1, NULL),
	(1, '12', 13, NULL),
	(1, '13', 14, NULL),
	(1, '14', 15, NULL),
	(2, '0', 1, NULL),
	(2, '1', 2, NULL),
	(2, '2', 3, NULL),
	(2, '3', 4, NULL),
	(2, '4', 5, NULL),
	(2, '5', 6, NULL),
	(2, '6', 7, NULL),
	(2, '7', 8, NULL),
	(2, '8', 9, NULL),
	(2, '9', 10, NULL),
	(2, '10', 11, NULL),
	(2, '11', 12, NULL),
	(2, '12', 13, NULL),
	(2, '13', 14, NULL),
	(2, '14', 15, NULL),
	(2, '15', 16, NULL),
	(2, '16', 17, NULL),
	(2, '17', 18, NULL),
	(2, '18', 19, NULL),
	(2, '19', 20, NULL),
	(2, '20', 21, NULL),
	(2, '21', 22, NULL),
	(2, '22', 23, NULL),
	(2, '23', 24, NULL),
	(2, '24', 25, NULL),
	(2, '25', 26, NULL),
	(2, '26', 27, NULL),
	(2, '27', 28, NULL),
	(2, '28', 29, NULL),
	(2, '29', 30, NULL),
	(2, '30', 31, NULL),
	(2, '31', 32, NULL),
	(2, '32', 33, NULL),
	(2, '33', 34, NULL),
	(2, '34', 35, NULL),
	(2, '35', 36, NULL),
	(2, '36', 37, NULL),
	(2, '37', 38, NULL),
	(2, '38', 39, NULL),
	(2, '39', 40, NULL),
	(2, '40', 41, NULL),
	(2, '41', 42, NULL),
	(2, '42', 43, NULL),
	(2, '43', 44, NULL),
	(2, '44', 45, NULL);
ALTER TABLE ONLY public.armwise_changes
    ADD CONSTRAINT armwise_changes_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_decisions
    ADD CONSTRAINT armwise_decisions_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_experiments
    ADD CONSTRAINT armwise_experiments_name_key UNIQUE (name);
ALTER TABLE ONLY public.armwise_experiments
    ADD CONSTRAINT armwise_experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.armwise_fallbacks
    ADD CONSTRAINT armwise_fallbacks_pkey PRIMARY KEY (experiment, decision, arm);
ALTER TABLE ONLY public.armwise_heads
    ADD CONSTRAINT armwise_heads_pkey PRIMARY KEY (experiment);
ALTER TABLE ONLY public.armwise_lessons
    ADD CONSTRAINT armwise_lessons_pkey PRIMARY KEY (experiment, decision);
ALTER TABLE ONLY public.armwise_models
    ADD CONSTRAINT armwise_models_pkey PRIMARY KEY (experiment);
ALTER TABLE ONLY public.armwise_periods
    ADD CONSTRAINT armwise_periods_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_rewards
    ADD CONSTRAINT armwise_rewards_pkey PRIMARY KEY (experiment, decision, event);
ALTER TABLE ONLY public.armwise_sums
    ADD CONSTRAINT armwise_sums_pkey PRIMARY KEY (experiment, period, eligible, arm);
ALTER TABLE ONLY public.armwise_units
    ADD CONSTRAINT armwise_units_pkey PRIMARY KEY (experiment, unit);
