-- {"now": 1800000000.0, "decisions": [{"id": "d1-1-124706e8af99", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-2-93d040f6f293", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-3-d3b937759362-1", "arm": "b", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-4-2591a3ad1217-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-5-91a18a5b15d8", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-6-de78b425f3b5-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-7-fe4ad29c0368", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-8-8b7f9fdffa2b-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-9-e5b39513d443-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-10-78a3a05f9225", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-11-f3a5bf1908a6", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-12-ae532ae17c3a", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-13-24b3a4bc7c5d", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-14-f6de3a28653", "arm": "c", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-15-5f8da9f2dc29", "arm": "c", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}]}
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
CREATE TABLE public.armwise_counts (
    experiment integer NOT NULL,
    name text NOT NULL,
    amount bigint NOT NULL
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
    probabilities text,
    linked text
);
CREATE TABLE public.armwise_deleted (
    id integer NOT NULL,
    name text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.armwise_experiments (
    id integer NOT NULL,
    name text NOT NULL,
    created double precision NOT NULL,
    definition text NOT NULL,
    settings text NOT NULL
);
CREATE TABLE public.armwise_expired (
    experiment integer NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    decision bigint NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.armwise_fallbacks (
    experiment integer NOT NULL,
    decision bigint NOT NULL,
    arm integer NOT NULL,
    at double precision NOT NULL,
    probability double precision NOT NULL,
    context text
);
CREATE TABLE public.armwise_former_arms (
    experiment integer NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    "position" bigint NOT NULL,
    since bigint NOT NULL,
    value double precision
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
CREATE TABLE public.armwise_rankings (
    experiment integer NOT NULL,
    handle text NOT NULL COLLATE pg_catalog."C",
    first_place bigint NOT NULL,
    places integer NOT NULL
);
CREATE TABLE public.armwise_rewards (
    experiment integer NOT NULL,
    metric integer NOT NULL,
    decision bigint NOT NULL,
    event text NOT NULL COLLATE pg_catalog."C",
    value double precision NOT NULL,
    at double precision NOT NULL,
    late integer NOT NULL,
    inferred integer NOT NULL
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
    largest double precision NOT NULL,
    late_answered bigint DEFAULT 0 NOT NULL,
    late_total double precision DEFAULT 0 NOT NULL,
    late_squares double precision DEFAULT 0 NOT NULL,
    crossed bigint DEFAULT 0 NOT NULL,
    inferred_total double precision DEFAULT 0 NOT NULL,
    inferred_squares double precision DEFAULT 0 NOT NULL
);
CREATE TABLE public.armwise_terms (
    experiment integer NOT NULL,
    segment text NOT NULL COLLATE pg_catalog."C",
    period integer NOT NULL,
    eligible text NOT NULL COLLATE pg_catalog."C",
    arm integer NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    value double precision NOT NULL,
    late double precision NOT NULL,
    inferred double precision NOT NULL
);
CREATE TABLE public.armwise_units (
    experiment integer NOT NULL,
    unit text NOT NULL COLLATE pg_catalog."C",
    decision bigint,
    linked_to text,
    shelf integer NOT NULL,
    forced integer,
    left_out double precision
);
INSERT INTO public.armwise_changes VALUES
	(1, 0, 1800000000, 'add', 'c', '{"arms":[{"name":"a"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}'),
	(1, 1, 1800000000, 'pause', 'a', '{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
INSERT INTO public.armwise_decisions VALUES
	(1, 1, 20096267890585, '0', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 2, 162522652406419, '1', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 3, 232792452862818, '2', 1800000000, 1, '', 0, 0.5, NULL, NULL, NULL),
	(1, 4, 41307446514199, '3', 1800000000, 1, '', 0, 0.5, NULL, NULL, NULL),
	(1, 5, 160122996987352, '4', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 6, 244609999827893, '5', 1800000000, 1, '', 0, 0.5, NULL, NULL, NULL),
	(1, 7, 279597314474856, '6', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 8, 153380259363371, '7', 1800000000, 1, '', 0, 0.5, NULL, NULL, NULL),
	(1, 9, 252559463011395, '8', 1800000000, 1, '', 0, 0.5, NULL, NULL, NULL),
	(1, 10, 132644165620261, '9', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 11, 267893201242278, '10', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 12, 191672224939066, '11', 1800000000, 1, '', 1, 0.5, NULL, NULL, NULL),
	(1, 13, 40353981561949, '12', 1800000000, 2, '', 1, 0.5, NULL, NULL, NULL),
	(1, 14, 16964644931155, '13', 1800000000, 2, '', 2, 0.5, NULL, NULL, NULL),
	(1, 15, 105062046293033, '14', 1800000000, 2, '', 2, 0.5, NULL, NULL, NULL),
	(2, 1, 75764261425729, 'user', 1800000000, 1, '', 0, 0.5, NULL, NULL, '[1,2]'),
	(2, 2, 70650526117477, 'phone', 1800000000, 1, '', 1, 0.5, NULL, NULL, '[1]'),
	(3, 1, 136899235478091, 'user', 1800000000, 1, '', 0, 0.3724467352922081, NULL, '{"position":0,"among":3}', NULL),
	(3, 2, 136899235478091, 'user', 1800000000, 1, '', 2, 0.5, NULL, '{"position":1,"among":3}', NULL),
	(4, 1, 117426281818981, '0', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":30}', '[0.5,0.5]', NULL),
	(4, 2, 51731427570488, '1', 1800000000, 1, '', 0, 0.5, '{"device":"phone","age":31}', '[0.5,0.5]', NULL),
	(4, 3, 152519916068467, '2', 1800000000, 1, '', 0, 0.5, '{"device":"desk","age":32}', '[0.5,0.5]', NULL),
	(4, 4, 75928482732427, '3', 1800000000, 1, '', 0, 0.5, '{"device":"phone","age":30}', '[0.5,0.5]', NULL),
	(4, 5, 169738689715769, '4', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":31}', '[0.5,0.5]', NULL),
	(4, 6, 119184866637429, '5', 1800000000, 1, '', 1, 0.5, '{"device":"phone","age":32}', '[0.5,0.5]', NULL),
	(4, 7, 171319777066232, '6', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":30}', '[0.5,0.5]', NULL),
	(4, 8, 124391756198183, '7', 1800000000, 1, '', 0, 0.5, '{"device":"phone","age":31}', '[0.5,0.5]', NULL),
	(4, 9, 41142317179780, '8', 1800000000, 1, '', 1, 0.5, '{"device":"desk","age":32}', '[0.5,0.5]', NULL),
	(4, 10, 103659524377158, '9', 1800000000, 1, '', 0, 0.5, '{"device":"phone","age":30}', '[0.5,0.5]', NULL),
	(4, 11, 22124154097309, '10', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 12, 258815808348816, '11', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 13, 153026944199817, '12', 1800000000, 1, '', 0, 0.15, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 14, 111964977208357, '13', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 15, 184187431172743, '14', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL),
	(4, 16, 91267145870326, '15', 1800000000, 1, '', 1, 0.85, '{"device":"phone","age":30}', '[0.15,0.85]', NULL),
	(4, 17, 201031348222047, '16', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 18, 86656916590502, '17', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 19, 218021308248040, '18', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 20, 73717416717914, '19', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 21, 202302911320002, '20', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL),
	(4, 22, 118253898330250, '21', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]', NULL),
	(4, 23, 18518159353918, '22', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 24, 1600986894720, '23', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 25, 267234720924224, '24', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 26, 84436416607076, '25', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 27, 188446261671903, '26', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL),
	(4, 28, 16619509821831, '27', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]', NULL),
	(4, 29, 22081607001543, '28', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 30, 217226893103195, '29', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 31, 204964229217902, '30', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 32, 20768864868687, '31', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 33, 216847018210635, '32', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL),
	(4, 34, 10937168925375, '33', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":30}', '[0.85,0.15]', NULL),
	(4, 35, 195865952867618, '34', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 36, 53476668693285, '35', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 37, 77587244609523, '36', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 38, 22859195822078, '37', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 39, 14521464873394, '38', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL),
	(4, 40, 115640854857161, '39', 1800000000, 1, '', 1, 0.15, '{"device":"phone","age":30}', '[0.85,0.15]', NULL),
	(4, 41, 187324161075273, '40', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":31}', '[0.15,0.85]', NULL),
	(4, 42, 121843915139328, '41', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":32}', '[0.85,0.15]', NULL),
	(4, 43, 142425367312656, '42', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":30}', '[0.15,0.85]', NULL),
	(4, 44, 40813109997541, '43', 1800000000, 1, '', 0, 0.85, '{"device":"phone","age":31}', '[0.85,0.15]', NULL),
	(4, 45, 115525228168018, '44', 1800000000, 1, '', 1, 0.85, '{"device":"desk","age":32}', '[0.15,0.85]', NULL);
INSERT INTO public.armwise_experiments VALUES
	(1, 'shop', 1800000000, '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}', '{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}'),
	(2, 'linked', 1800000000, '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}', '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}'),
	(3, 'ranked', 1800000000, '{"arms":[{"name":"a","features":"[1]"},{"name":"b","features":"[2]"},{"name":"c","features":"[3]"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"contextual","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":true}', '{"arms":[{"name":"a","features":"[1]"},{"name":"b","features":"[2]"},{"name":"c","features":"[3]"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"contextual","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":true}'),
	(4, 'personal', 1800000000, '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}', '{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
INSERT INTO public.armwise_fallbacks VALUES
	(1, 3, 1, 1800000000, 0.5, NULL),
	(1, 4, 2, 1800000000, 0.5, NULL),
	(1, 6, 2, 1800000000, 0.5, NULL),
	(1, 8, 2, 1800000000, 0.5, NULL),
	(1, 9, 2, 1800000000, 0.5, NULL);
INSERT INTO public.armwise_heads VALUES
	(1, 170916029999777237, 15, 1800000000),
	(2, 3155541272831001948, 2, 1800000000),
	(3, 873741886115235601, 2, 1800000000),
	(4, 3963591681910100964, 45, 1800000000);
INSERT INTO public.armwise_lessons VALUES
	(3, 2, 0, 1, 1),
	(4, 39, 0, 1, 1),
	(4, 40, 0, 0, 0),
	(4, 41, 0, 1, 1),
	(4, 42, 0, 1, 1),
	(4, 43, 0, 1, 1),
	(4, 44, 0, 1, 1),
	(4, 45, 0, 1, 1);
INSERT INTO public.armwise_models VALUES
	(4, 38, '[[[38.0,33.0,33.0],[6.03921568627451,10.294117647058828,10.294117647058828],[15.297193387158782,4.238754325259516,4.238754325259516],[26.90196078431373,24.01960784313726,24.01960784313726]]]', '\x504b03042d0000000000000021009626aea9ffffffffffffffff0900140061626f75742e6e707901001000d701000000000000d701000000000000934e554d5059010076007b276465736372273a20277c7531272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a20283334332c292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a7b2276657273696f6e223a20322c2022706f6c696379223a20226c696e756362222c202262696e617279223a20747275652c202261726d73223a20322c2022656e636f646572223a207b226e616d6573223a205b22616765222c20226465766963653d6465736b222c20226465766963653d70686f6e65225d2c20226e756d62657273223a207b22616765223a207b22636f6c756d6e223a20302c20227479706963616c223a2033302e3937333638343231303532363331352c20227365656e223a2033382c2022666c6167223a206e756c6c2c20226c617465223a2066616c73657d7d2c20226c6576656c73223a207b22646576696365223a207b226465736b223a20312c202270686f6e65223a20327d7d2c2022726f7773223a2033382c20227368617065223a20226e616d6564222c202277616974696e67223a205b5d7d2c202261726d5f656e636f646572223a206e756c6c7d504b03042d00000000000000210094e14ca5ffffffffffffffff0a0014006f726967696e2e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a000000000000000000000000000000000000000000003e40000000000000f03f0000000000000000504b03042d0000000000000021008e7297f4ffffffffffffffff070014006c6f772e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a000000000000000000000000000000000000000000000000000000000000f0bf0000000000000000504b03042d0000000000000021006f1a6035ffffffffffffffff08001400686967682e6e707901001000a800000000000000a800000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028352c292c207d2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a0000000000000000000000000000f03f00000000000000400000000000000000000000000000f03f504b03042d00000000000000210042c6eb6effffffffffffffff0800140073756d732e6e70790100100010020000000000001002000000000000934e554d5059010076007b276465736372273a20273c6638272c2027666f727472616e5f6f72646572273a2046616c73652c20277368617065273a2028322c20352c2035292c207d202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200a00000000000030400000000000003040000000000000304000000000000030c0000000000000304000000000000030400000000000003240000000000000324000000000000030c00000000000003040000000000000304000000000000032400000000000003e4000000000000030c0000000000000304000000000000030c000000000000030c000000000000030c0000000000000304000000000000030c000000000000030400000000000003040000000000000304000000000000030c000000000000030400000000000003140000000000000314000000000000030400000000000000000000000000000000000000000000031400000000000003440000000000000334000000000000008c00000000000000840000000000000304000000000000033400000000000003f4000000000000008c00000000000000840000000000000000000000000000008c000000000000008c0000000000000084000000000000008c000000000000000000000000000000840000000000000084000000000000008c00000000000000840504b01022d032d0000000000000021009626aea9d7010000d701000009000000000000000000000080010000000061626f75742e6e7079504b01022d032d00000000000000210094e14ca5a8000000a80000000a00000000000000000000008001120200006f726967696e2e6e7079504b01022d032d0000000000000021008e7297f4a8000000a80000000700000000000000000000008001f60200006c6f772e6e7079504b01022d032d0000000000000021006f1a6035a8000000a80000000800000000000000000000008001d7030000686967682e6e7079504b01022d032d00000000000000210042c6eb6e10020000100200000800000000000000000000008001b904000073756d732e6e7079504b0506000000000500050010010000030700000000');
INSERT INTO public.armwise_periods VALUES
	(1, 1, 0, 100, 1800000000, 1800000000, '[0.5,0.5]'),
	(1, 2, 12, 100, 1800000000, NULL, '[0.0,0.5,0.5]'),
	(2, 1, 0, 100, 1800000000, NULL, '[0.5,0.5]'),
	(3, 1, 0, 100, 1800000000, NULL, '[1.0]'),
	(4, 1, 0, 100, 1800000000, NULL, '[0.5,0.5]');
INSERT INTO public.armwise_rankings VALUES
	(3, 'b142fcdf1eaadb7fd5d9f548065566d1737e356a', 1, 2);
INSERT INTO public.armwise_rewards VALUES
	(1, 0, 1, 'e1', 20, 1800000000, 0, 0),
	(1, 0, 1, 'e2', 30, 1800000000, 0, 0),
	(1, 0, 2, 'e3', 7.5, 1800000000, 0, 0),
	(2, 0, 2, '1', 1, 1800000000, 0, 1),
	(3, 0, 2, '1', 1, 1800000000, 0, 0),
	(4, 0, 1, '1', 1, 1800000000, 0, 0),
	(4, 0, 2, '1', 1, 1800000000, 0, 0),
	(4, 0, 3, '0', 0, 1800000000, 0, 0),
	(4, 0, 4, '1', 1, 1800000000, 0, 0),
	(4, 0, 5, '1', 1, 1800000000, 0, 0),
	(4, 0, 6, '0', 0, 1800000000, 0, 0),
	(4, 0, 7, '1', 1, 1800000000, 0, 0),
	(4, 0, 8, '1', 1, 1800000000, 0, 0),
	(4, 0, 9, '1', 1, 1800000000, 0, 0),
	(4, 0, 10, '1', 1, 1800000000, 0, 0),
	(4, 0, 11, '1', 1, 1800000000, 0, 0),
	(4, 0, 12, '1', 1, 1800000000, 0, 0),
	(4, 0, 13, '0', 0, 1800000000, 0, 0),
	(4, 0, 14, '1', 1, 1800000000, 0, 0),
	(4, 0, 15, '1', 1, 1800000000, 0, 0),
	(4, 0, 16, '0', 0, 1800000000, 0, 0),
	(4, 0, 17, '1', 1, 1800000000, 0, 0),
	(4, 0, 18, '1', 1, 1800000000, 0, 0),
	(4, 0, 19, '1', 1, 1800000000, 0, 0),
	(4, 0, 20, '0', 0, 1800000000, 0, 0),
	(4, 0, 21, '1', 1, 1800000000, 0, 0),
	(4, 0, 22, '1', 1, 1800000000, 0, 0),
	(4, 0, 23, '1', 1, 1800000000, 0, 0),
	(4, 0, 24, '1', 1, 1800000000, 0, 0),
	(4, 0, 25, '1', 1, 1800000000, 0, 0),
	(4, 0, 26, '1', 1, 1800000000, 0, 0),
	(4, 0, 27, '1', 1, 1800000000, 0, 0),
	(4, 0, 28, '1', 1, 1800000000, 0, 0),
	(4, 0, 29, '1', 1, 1800000000, 0, 0),
	(4, 0, 30, '1', 1, 1800000000, 0, 0),
	(4, 0, 31, '1', 1, 1800000000, 0, 0),
	(4, 0, 32, '1', 1, 1800000000, 0, 0),
	(4, 0, 33, '1', 1, 1800000000, 0, 0),
	(4, 0, 34, '1', 1, 1800000000, 0, 0),
	(4, 0, 35, '1', 1, 1800000000, 0, 0),
	(4, 0, 36, '1', 1, 1800000000, 0, 0),
	(4, 0, 37, '1', 1, 1800000000, 0, 0),
	(4, 0, 38, '1', 1, 1800000000, 0, 0),
	(4, 0, 39, '1', 1, 1800000000, 0, 0),
	(4, 0, 40, '0', 0, 1800000000, 0, 0),
	(4, 0, 41, '1', 1, 1800000000, 0, 0),
	(4, 0, 42, '1', 1, 1800000000, 0, 0),
	(4, 0, 43, '1', 1, 1800000000, 0, 0),
	(4, 0, 44, '1', 1, 1800000000, 0, 0),
	(4, 0, 45, '1', 1, 1800000000, 0, 0);
INSERT INTO public.armwise_schema VALUES
	(2);
INSERT INTO public.armwise_sums VALUES
	(1, 1, '', 1, 7, 2, 3, 0, 0, 57.5, 2556.25, 50, 0, 0, 0, 0, 0, 0),
	(1, 2, '', 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 2, '', 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 1, '', 0, 5, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 1, '', 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 1, '', 1, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1),
	(3, 1, '', 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 0, '', 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 1, '', 2, 1, 1, 1, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0),
	(3, 0, '', 2, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0),
	(4, 1, '', 0, 20, 20, 20, 0, 0, 18, 18, 1, 0, 0, 0, 0, 0, 0),
	(4, 1, '', 1, 25, 25, 25, 0, 0, 21, 21, 1, 0, 0, 0, 0, 0, 0);
INSERT INTO public.armwise_units VALUES
	(1, '1', 2, NULL, 1, NULL, NULL),
	(1, '10', 11, NULL, 1, NULL, NULL),
	(1, '11', 12, NULL, 1, NULL, NULL),
	(1, '2', 3, NULL, 1, NULL, NULL),
	(1, '3', 4, NULL, 1, NULL, NULL),
	(1, '4', 5, NULL, 1, NULL, NULL),
	(1, '5', 6, NULL, 1, NULL, NULL),
	(1, '6', 7, NULL, 1, NULL, NULL),
	(1, '7', 8, NULL, 1, NULL, NULL),
	(1, '8', 9, NULL, 1, NULL, NULL),
	(1, '9', 10, NULL, 1, NULL, NULL),
	(1, '0', 1, 'user', 1, NULL, NULL),
	(1, 'user', 1, NULL, 1, NULL, NULL),
	(1, '12', 13, NULL, 1, NULL, NULL),
	(1, '13', 14, NULL, 1, NULL, NULL),
	(1, '14', 15, NULL, 1, NULL, NULL),
	(2, 'user', 1, NULL, 2, NULL, NULL),
	(2, 'phone', 2, 'user', 2, NULL, NULL),
	(3, 'user', NULL, NULL, 3, NULL, NULL),
	(4, '0', 1, NULL, 4, NULL, NULL),
	(4, '1', 2, NULL, 4, NULL, NULL),
	(4, '2', 3, NULL, 4, NULL, NULL),
	(4, '3', 4, NULL, 4, NULL, NULL),
	(4, '4', 5, NULL, 4, NULL, NULL),
	(4, '5', 6, NULL, 4, NULL, NULL),
	(4, '6', 7, NULL, 4, NULL, NULL),
	(4, '7', 8, NULL, 4, NULL, NULL),
	(4, '8', 9, NULL, 4, NULL, NULL),
	(4, '9', 10, NULL, 4, NULL, NULL),
	(4, '10', 11, NULL, 4, NULL, NULL),
	(4, '11', 12, NULL, 4, NULL, NULL),
	(4, '12', 13, NULL, 4, NULL, NULL),
	(4, '13', 14, NULL, 4, NULL, NULL),
	(4, '14', 15, NULL, 4, NULL, NULL),
	(4, '15', 16, NULL, 4, NULL, NULL),
	(4, '16', 17, NULL, 4, NULL, NULL),
	(4, '17', 18, NULL, 4, NULL, NULL),
	(4, '18', 19, NULL, 4, NULL, NULL),
	(4, '19', 20, NULL, 4, NULL, NULL),
	(4, '20', 21, NULL, 4, NULL, NULL),
	(4, '21', 22, NULL, 4, NULL, NULL),
	(4, '22', 23, NULL, 4, NULL, NULL),
	(4, '23', 24, NULL, 4, NULL, NULL),
	(4, '24', 25, NULL, 4, NULL, NULL),
	(4, '25', 26, NULL, 4, NULL, NULL),
	(4, '26', 27, NULL, 4, NULL, NULL),
	(4, '27', 28, NULL, 4, NULL, NULL),
	(4, '28', 29, NULL, 4, NULL, NULL),
	(4, '29', 30, NULL, 4, NULL, NULL),
	(4, '30', 31, NULL, 4, NULL, NULL),
	(4, '31', 32, NULL, 4, NULL, NULL),
	(4, '32', 33, NULL, 4, NULL, NULL),
	(4, '33', 34, NULL, 4, NULL, NULL),
	(4, '34', 35, NULL, 4, NULL, NULL),
	(4, '35', 36, NULL, 4, NULL, NULL),
	(4, '36', 37, NULL, 4, NULL, NULL),
	(4, '37', 38, NULL, 4, NULL, NULL),
	(4, '38', 39, NULL, 4, NULL, NULL),
	(4, '39', 40, NULL, 4, NULL, NULL),
	(4, '40', 41, NULL, 4, NULL, NULL),
	(4, '41', 42, NULL, 4, NULL, NULL),
	(4, '42', 43, NULL, 4, NULL, NULL),
	(4, '43', 44, NULL, 4, NULL, NULL),
	(4, '44', 45, NULL, 4, NULL, NULL);
ALTER TABLE ONLY public.armwise_changes
    ADD CONSTRAINT armwise_changes_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_counts
    ADD CONSTRAINT armwise_counts_pkey PRIMARY KEY (experiment, name);
ALTER TABLE ONLY public.armwise_decisions
    ADD CONSTRAINT armwise_decisions_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_deleted
    ADD CONSTRAINT armwise_deleted_name_key UNIQUE (name);
ALTER TABLE ONLY public.armwise_deleted
    ADD CONSTRAINT armwise_deleted_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.armwise_experiments
    ADD CONSTRAINT armwise_experiments_name_key UNIQUE (name);
ALTER TABLE ONLY public.armwise_experiments
    ADD CONSTRAINT armwise_experiments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.armwise_expired
    ADD CONSTRAINT armwise_expired_pkey PRIMARY KEY (experiment, unit, decision);
ALTER TABLE ONLY public.armwise_fallbacks
    ADD CONSTRAINT armwise_fallbacks_pkey PRIMARY KEY (experiment, decision, arm);
ALTER TABLE ONLY public.armwise_former_arms
    ADD CONSTRAINT armwise_former_arms_pkey PRIMARY KEY (experiment, name);
ALTER TABLE ONLY public.armwise_heads
    ADD CONSTRAINT armwise_heads_pkey PRIMARY KEY (experiment);
ALTER TABLE ONLY public.armwise_lessons
    ADD CONSTRAINT armwise_lessons_pkey PRIMARY KEY (experiment, decision);
ALTER TABLE ONLY public.armwise_models
    ADD CONSTRAINT armwise_models_pkey PRIMARY KEY (experiment);
ALTER TABLE ONLY public.armwise_periods
    ADD CONSTRAINT armwise_periods_pkey PRIMARY KEY (experiment, number);
ALTER TABLE ONLY public.armwise_rankings
    ADD CONSTRAINT armwise_rankings_pkey PRIMARY KEY (experiment, handle);
ALTER TABLE ONLY public.armwise_rewards
    ADD CONSTRAINT armwise_rewards_key PRIMARY KEY (experiment, metric, decision, event);
ALTER TABLE ONLY public.armwise_sums
    ADD CONSTRAINT armwise_sums_pkey PRIMARY KEY (experiment, period, eligible, arm);
ALTER TABLE ONLY public.armwise_terms
    ADD CONSTRAINT armwise_terms_pkey PRIMARY KEY (experiment, segment, period, eligible, arm, term);
ALTER TABLE ONLY public.armwise_units
    ADD CONSTRAINT armwise_units_key PRIMARY KEY (shelf, unit, experiment);
CREATE INDEX armwise_forced ON public.armwise_units USING btree (experiment) WHERE (forced IS NOT NULL);
CREATE INDEX armwise_links ON public.armwise_units USING btree (linked_to, experiment) WHERE (linked_to IS NOT NULL);
CREATE INDEX armwise_rolled_out ON public.armwise_experiments USING btree (name) WHERE (((settings)::json ->> 'rolled_out'::text) IS NOT NULL);
