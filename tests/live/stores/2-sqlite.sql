-- {"now": 1800000000.0, "decisions": [{"id": "d1-1-3e9759949adb", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-2-82bbe252a2e4", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-3-22f7f5a69e9f-1", "arm": "b", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-4-b4e93b4ead8f-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-5-dc7fa0b8297e", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-6-75d56faf5acd-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-7-dea1e1352307", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-8-9c517314105d-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-9-1562281f9afd-2", "arm": "c", "probability": 0.5, "fallback": true, "enrolled": true, "reason": "drawn"}, {"id": "d1-10-5a9491753008", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-11-6cb2e3bf1ec9", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-12-99944cccdeb3", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-13-d372316f8ad6", "arm": "b", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-14-74407cdfc8d5", "arm": "c", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}, {"id": "d1-15-97941e7f5b17", "arm": "c", "probability": 0.5, "fallback": false, "enrolled": true, "reason": "drawn"}]}
BEGIN TRANSACTION;
CREATE TABLE armwise_changes (
        experiment INTEGER NOT NULL, number INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL,
        action TEXT NOT NULL, arm TEXT, settings TEXT NOT NULL,
        PRIMARY KEY (experiment, number));
INSERT INTO "armwise_changes" VALUES(1,0,1800000000.0,'add','c','{"arms":[{"name":"a"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
INSERT INTO "armwise_changes" VALUES(1,1,1800000000.0,'pause','a','{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
CREATE TABLE armwise_counts (
        experiment INTEGER NOT NULL, name TEXT NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (experiment, name)) WITHOUT ROWID;
CREATE TABLE armwise_decisions (
        experiment INTEGER NOT NULL, number BIGINT NOT NULL, token BIGINT NOT NULL, unit TEXT,
        at DOUBLE PRECISION NOT NULL, period INTEGER NOT NULL, eligible TEXT NOT NULL, arm INTEGER NOT NULL,
        probability DOUBLE PRECISION NOT NULL, context TEXT, probabilities TEXT, linked TEXT,
        PRIMARY KEY (experiment, number)) WITHOUT ROWID;
INSERT INTO "armwise_decisions" VALUES(1,1,68819763895003,'0',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,2,143743467561700,'1',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,3,38448373603999,'2',1800000000.0,1,'',0,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,4,198913815391631,'3',1800000000.0,1,'',0,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,5,242440715381118,'4',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,6,129559562246861,'5',1800000000.0,1,'',0,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,7,244786849456903,'6',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,8,171873636978781,'7',1800000000.0,1,'',0,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,9,23511324138237,'8',1800000000.0,1,'',0,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,10,99594142035976,'9',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,11,119515580931785,'10',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,12,168862222704307,'11',1800000000.0,1,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,13,232487409126102,'12',1800000000.0,2,'',1,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,14,127820321769685,'13',1800000000.0,2,'',2,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(1,15,166662422616855,'14',1800000000.0,2,'',2,0.5,NULL,NULL,NULL);
INSERT INTO "armwise_decisions" VALUES(2,1,65018538021308,'user',1800000000.0,1,'',0,0.5,NULL,NULL,'[1,2]');
INSERT INTO "armwise_decisions" VALUES(2,2,74313389085938,'phone',1800000000.0,1,'',1,0.5,NULL,NULL,'[1]');
INSERT INTO "armwise_decisions" VALUES(3,1,178904057600579,'user',1800000000.0,1,'',0,3.72446735292208119805e-01,NULL,'{"position":0,"among":3}',NULL);
INSERT INTO "armwise_decisions" VALUES(3,2,178904057600579,'user',1800000000.0,1,'',2,0.5,NULL,'{"position":1,"among":3}',NULL);
INSERT INTO "armwise_decisions" VALUES(4,1,139828762385357,'0',1800000000.0,1,'',1,0.5,'{"device":"desk","age":30}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,2,220136718965614,'1',1800000000.0,1,'',0,0.5,'{"device":"phone","age":31}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,3,211493912120083,'2',1800000000.0,1,'',0,0.5,'{"device":"desk","age":32}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,4,109884297482827,'3',1800000000.0,1,'',0,0.5,'{"device":"phone","age":30}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,5,10926152142927,'4',1800000000.0,1,'',1,0.5,'{"device":"desk","age":31}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,6,3183637866927,'5',1800000000.0,1,'',1,0.5,'{"device":"phone","age":32}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,7,131136985936490,'6',1800000000.0,1,'',1,0.5,'{"device":"desk","age":30}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,8,244357557100848,'7',1800000000.0,1,'',0,0.5,'{"device":"phone","age":31}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,9,76299036408894,'8',1800000000.0,1,'',1,0.5,'{"device":"desk","age":32}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,10,279246903623192,'9',1800000000.0,1,'',0,0.5,'{"device":"phone","age":30}','[0.5,0.5]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,11,151676481018558,'10',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,12,124863654576782,'11',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,13,98205991564059,'12',1800000000.0,1,'',0,0.15,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,14,165592189316053,'13',1800000000.0,1,'',0,0.85,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,15,46774100298309,'14',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,16,158531575738873,'15',1800000000.0,1,'',1,0.85,'{"device":"phone","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,17,59075035236249,'16',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,18,103581748971387,'17',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,19,81839700157394,'18',1800000000.0,1,'',1,0.85,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,20,83238217401321,'19',1800000000.0,1,'',1,0.15,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,21,13628735705687,'20',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,22,194457516725879,'21',1800000000.0,1,'',0,0.85,'{"device":"phone","age":30}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,23,154522294911315,'22',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,24,50013614372262,'23',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,25,265634389857968,'24',1800000000.0,1,'',1,0.85,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,26,252225451013990,'25',1800000000.0,1,'',0,0.85,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,27,155536827203193,'26',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,28,130062887510825,'27',1800000000.0,1,'',0,0.85,'{"device":"phone","age":30}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,29,280290738543033,'28',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,30,157905626903482,'29',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,31,173820849436260,'30',1800000000.0,1,'',1,0.85,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,32,200972315039313,'31',1800000000.0,1,'',0,0.85,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,33,73006148818926,'32',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,34,83615625985659,'33',1800000000.0,1,'',0,0.85,'{"device":"phone","age":30}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,35,105827643506579,'34',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,36,215380737400643,'35',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,37,181306863887391,'36',1800000000.0,1,'',1,0.85,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,38,129561306068178,'37',1800000000.0,1,'',0,0.85,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,39,179426865734149,'38',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,40,265052677650924,'39',1800000000.0,1,'',1,0.15,'{"device":"phone","age":30}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,41,236815131143731,'40',1800000000.0,1,'',1,0.85,'{"device":"desk","age":31}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,42,270454886092905,'41',1800000000.0,1,'',0,0.85,'{"device":"phone","age":32}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,43,211130092811916,'42',1800000000.0,1,'',1,0.85,'{"device":"desk","age":30}','[0.15,0.85]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,44,99535174094053,'43',1800000000.0,1,'',0,0.85,'{"device":"phone","age":31}','[0.85,0.15]',NULL);
INSERT INTO "armwise_decisions" VALUES(4,45,96570144815924,'44',1800000000.0,1,'',1,0.85,'{"device":"desk","age":32}','[0.15,0.85]',NULL);
CREATE TABLE armwise_deleted (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, at DOUBLE PRECISION NOT NULL);
CREATE TABLE armwise_experiments (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, created DOUBLE PRECISION NOT NULL,
        definition TEXT NOT NULL, settings TEXT NOT NULL);
INSERT INTO "armwise_experiments" VALUES(1,'shop',1800000000.0,'{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}','{"arms":[{"name":"a","state":"paused"},{"name":"b"},{"name":"c"}],"goal":"earn","metric":"revenue","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
INSERT INTO "armwise_experiments" VALUES(2,'linked',1800000000.0,'{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}','{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":null,"contextual":false,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
INSERT INTO "armwise_experiments" VALUES(3,'ranked',1800000000.0,'{"arms":[{"name":"a","features":"[1]"},{"name":"b","features":"[2]"},{"name":"c","features":"[3]"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"contextual","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":true}','{"arms":[{"name":"a","features":"[1]"},{"name":"b","features":"[2]"},{"name":"c","features":"[3]"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"contextual","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":true}');
INSERT INTO "armwise_experiments" VALUES(4,'personal',1800000000.0,'{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}','{"arms":[{"name":"a"},{"name":"b"}],"goal":"earn","metric":"conversion","window":86400.0,"minimize":false,"control":"a","margin":0.01,"policy":"linucb","contextual":true,"horizon":null,"rolled_out":null,"min_duration":604800.0,"floor":null,"holdback":0.05,"numeric":false,"traffic":1.0,"sticky":null,"archived":false,"metrics":[],"covariates":[],"segments":[],"effect":null,"size":null,"alpha":0.05,"ranks":false}');
CREATE TABLE armwise_expired (
        experiment INTEGER NOT NULL, unit TEXT  NOT NULL, decision BIGINT NOT NULL,
        at DOUBLE PRECISION NOT NULL, PRIMARY KEY (experiment, unit, decision)) WITHOUT ROWID;
CREATE TABLE armwise_fallbacks (
        experiment INTEGER NOT NULL, decision BIGINT NOT NULL, arm INTEGER NOT NULL, at DOUBLE PRECISION NOT NULL,
        probability DOUBLE PRECISION NOT NULL, context TEXT,
        PRIMARY KEY (experiment, decision, arm)) WITHOUT ROWID;
INSERT INTO "armwise_fallbacks" VALUES(1,3,1,1800000000.0,0.5,NULL);
INSERT INTO "armwise_fallbacks" VALUES(1,4,2,1800000000.0,0.5,NULL);
INSERT INTO "armwise_fallbacks" VALUES(1,6,2,1800000000.0,0.5,NULL);
INSERT INTO "armwise_fallbacks" VALUES(1,8,2,1800000000.0,0.5,NULL);
INSERT INTO "armwise_fallbacks" VALUES(1,9,2,1800000000.0,0.5,NULL);
CREATE TABLE armwise_former_arms (
        experiment INTEGER NOT NULL, name TEXT  NOT NULL, number BIGINT NOT NULL, position BIGINT NOT NULL,
        since BIGINT NOT NULL, value DOUBLE PRECISION, PRIMARY KEY (experiment, name)) WITHOUT ROWID;
CREATE TABLE armwise_heads (
        experiment INTEGER PRIMARY KEY, revision BIGINT NOT NULL, decisions BIGINT NOT NULL,
        latest DOUBLE PRECISION NOT NULL);
INSERT INTO "armwise_heads" VALUES(1,1756489572974806379,15,1800000000.0);
INSERT INTO "armwise_heads" VALUES(2,2089342031049612735,2,1800000000.0);
INSERT INTO "armwise_heads" VALUES(3,3938830825904435074,2,1800000000.0);
INSERT INTO "armwise_heads" VALUES(4,1351475427483999425,45,1800000000.0);
CREATE TABLE armwise_lessons (
        experiment INTEGER NOT NULL, decision BIGINT NOT NULL, units INTEGER NOT NULL,
        total DOUBLE PRECISION NOT NULL, squares DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (experiment, decision)) WITHOUT ROWID;
INSERT INTO "armwise_lessons" VALUES(3,2,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,39,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,40,0,0.0,0.0);
INSERT INTO "armwise_lessons" VALUES(4,41,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,42,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,43,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,44,0,1.0,1.0);
INSERT INTO "armwise_lessons" VALUES(4,45,0,1.0,1.0);
CREATE TABLE armwise_models (
        experiment INTEGER PRIMARY KEY, decisions BIGINT NOT NULL, gains TEXT NOT NULL, model BLOB NOT NULL);
INSERT INTO "armwise_models" VALUES(4,38,'[[[38.0,33.0,33.0],[6.03921568627451,10.294117647058828,10.294117647058828],[15.297193387158782,4.238754325259516,4.238754325259516],[26.90196078431373,24.01960784313726,24.01960784313726]]]',X'504B03042D0000000000000021009626AEA9FFFFFFFFFFFFFFFF0900140061626F75742E6E707901001000D701000000000000D701000000000000934E554D5059010076007B276465736372273A20277C7531272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283334332C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A7B2276657273696F6E223A20322C2022706F6C696379223A20226C696E756362222C202262696E617279223A20747275652C202261726D73223A20322C2022656E636F646572223A207B226E616D6573223A205B22616765222C20226465766963653D6465736B222C20226465766963653D70686F6E65225D2C20226E756D62657273223A207B22616765223A207B22636F6C756D6E223A20302C20227479706963616C223A2033302E3937333638343231303532363331352C20227365656E223A2033382C2022666C6167223A206E756C6C2C20226C617465223A2066616C73657D7D2C20226C6576656C73223A207B22646576696365223A207B226465736B223A20312C202270686F6E65223A20327D7D2C2022726F7773223A2033382C20227368617065223A20226E616D6564222C202277616974696E67223A205B5D7D2C202261726D5F656E636F646572223A206E756C6C7D504B03042D00000000000000210094E14CA5FFFFFFFFFFFFFFFF0A0014006F726967696E2E6E707901001000A800000000000000A800000000000000934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A2028352C292C207D2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A000000000000000000000000000000000000000000003E40000000000000F03F0000000000000000504B03042D0000000000000021008E7297F4FFFFFFFFFFFFFFFF070014006C6F772E6E707901001000A800000000000000A800000000000000934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A2028352C292C207D2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A000000000000000000000000000000000000000000000000000000000000F0BF0000000000000000504B03042D0000000000000021006F1A6035FFFFFFFFFFFFFFFF08001400686967682E6E707901001000A800000000000000A800000000000000934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A2028352C292C207D2020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A0000000000000000000000000000F03F00000000000000400000000000000000000000000000F03F504B03042D00000000000000210042C6EB6EFFFFFFFFFFFFFFFF0800140073756D732E6E70790100100010020000000000001002000000000000934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A2028322C20352C2035292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A00000000000030400000000000003040000000000000304000000000000030C0000000000000304000000000000030400000000000003240000000000000324000000000000030C00000000000003040000000000000304000000000000032400000000000003E4000000000000030C0000000000000304000000000000030C000000000000030C000000000000030C0000000000000304000000000000030C000000000000030400000000000003040000000000000304000000000000030C000000000000030400000000000003140000000000000314000000000000030400000000000000000000000000000000000000000000031400000000000003440000000000000334000000000000008C00000000000000840000000000000304000000000000033400000000000003F4000000000000008C00000000000000840000000000000000000000000000008C000000000000008C0000000000000084000000000000008C000000000000000000000000000000840000000000000084000000000000008C00000000000000840504B01022D032D0000000000000021009626AEA9D7010000D701000009000000000000000000000080010000000061626F75742E6E7079504B01022D032D00000000000000210094E14CA5A8000000A80000000A00000000000000000000008001120200006F726967696E2E6E7079504B01022D032D0000000000000021008E7297F4A8000000A80000000700000000000000000000008001F60200006C6F772E6E7079504B01022D032D0000000000000021006F1A6035A8000000A80000000800000000000000000000008001D7030000686967682E6E7079504B01022D032D00000000000000210042C6EB6E10020000100200000800000000000000000000008001B904000073756D732E6E7079504B0506000000000500050010010000030700000000');
CREATE TABLE armwise_periods (
        experiment INTEGER NOT NULL, number INTEGER NOT NULL, start BIGINT NOT NULL, capacity BIGINT NOT NULL,
        opened DOUBLE PRECISION NOT NULL, latest DOUBLE PRECISION, shares TEXT NOT NULL,
        PRIMARY KEY (experiment, number));
INSERT INTO "armwise_periods" VALUES(1,1,0,100,1800000000.0,1800000000.0,'[0.5,0.5]');
INSERT INTO "armwise_periods" VALUES(1,2,12,100,1800000000.0,NULL,'[0.0,0.5,0.5]');
INSERT INTO "armwise_periods" VALUES(2,1,0,100,1800000000.0,NULL,'[0.5,0.5]');
INSERT INTO "armwise_periods" VALUES(3,1,0,100,1800000000.0,NULL,'[1.0]');
INSERT INTO "armwise_periods" VALUES(4,1,0,100,1800000000.0,NULL,'[0.5,0.5]');
CREATE TABLE armwise_rankings (
        experiment INTEGER NOT NULL, handle TEXT  NOT NULL, first_place BIGINT NOT NULL,
        places INTEGER NOT NULL, PRIMARY KEY (experiment, handle)) WITHOUT ROWID;
INSERT INTO "armwise_rankings" VALUES(3,'b142fcdf1eaadb7fd5d9f548065566d1737e356a',1,2);
CREATE TABLE armwise_rewards (
        experiment INTEGER NOT NULL, metric INTEGER NOT NULL, decision BIGINT NOT NULL, event TEXT  NOT NULL,
        value DOUBLE PRECISION NOT NULL, at DOUBLE PRECISION NOT NULL, late INTEGER NOT NULL, inferred INTEGER NOT NULL,
        CONSTRAINT armwise_rewards_key PRIMARY KEY (experiment, metric, decision, event)) WITHOUT ROWID;
INSERT INTO "armwise_rewards" VALUES(1,0,1,'e1',20.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(1,0,1,'e2',30.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(1,0,2,'e3',7.5,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(2,0,2,'1',1.0,1800000000.0,0,1);
INSERT INTO "armwise_rewards" VALUES(3,0,2,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,1,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,2,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,3,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,4,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,5,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,6,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,7,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,8,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,9,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,10,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,11,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,12,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,13,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,14,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,15,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,16,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,17,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,18,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,19,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,20,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,21,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,22,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,23,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,24,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,25,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,26,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,27,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,28,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,29,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,30,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,31,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,32,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,33,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,34,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,35,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,36,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,37,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,38,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,39,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,40,'0',0.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,41,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,42,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,43,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,44,'1',1.0,1800000000.0,0,0);
INSERT INTO "armwise_rewards" VALUES(4,0,45,'1',1.0,1800000000.0,0,0);
CREATE TABLE armwise_schema (version INTEGER NOT NULL);
INSERT INTO "armwise_schema" VALUES(2);
CREATE TABLE armwise_sums (
        experiment INTEGER NOT NULL, period INTEGER NOT NULL, eligible TEXT  NOT NULL, arm INTEGER NOT NULL,
        units BIGINT NOT NULL, answered BIGINT NOT NULL, rewards BIGINT NOT NULL, late BIGINT NOT NULL,
        fallbacks BIGINT NOT NULL, total DOUBLE PRECISION NOT NULL, squares DOUBLE PRECISION NOT NULL,
        largest DOUBLE PRECISION NOT NULL, late_answered BIGINT NOT NULL DEFAULT 0, late_total DOUBLE PRECISION NOT NULL DEFAULT 0, late_squares DOUBLE PRECISION NOT NULL DEFAULT 0, crossed BIGINT NOT NULL DEFAULT 0, inferred_total DOUBLE PRECISION NOT NULL DEFAULT 0, inferred_squares DOUBLE PRECISION NOT NULL DEFAULT 0,
        PRIMARY KEY (experiment, period, eligible, arm)) WITHOUT ROWID;
INSERT INTO "armwise_sums" VALUES(1,1,'',0,5,0,0,0,5,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(1,1,'',1,7,2,3,0,0,57.5,2556.25,50.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(1,2,'',1,1,0,0,0,0,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(1,2,'',2,2,0,0,0,0,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(2,1,'',0,1,0,0,0,0,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(2,1,'',1,1,1,1,0,0,1.0,1.0,1.0,0,0.0,0.0,1,1.0,1.0);
INSERT INTO "armwise_sums" VALUES(3,0,'',0,1,0,0,0,0,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(3,0,'',2,1,1,1,0,0,1.0,1.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(3,1,'',0,1,0,0,0,0,0.0,0.0,0.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(3,1,'',2,1,1,1,0,0,1.0,1.0,1.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(4,1,'',0,20,20,20,0,0,18.0,18.0,1.0,0,0.0,0.0,0,0.0,0.0);
INSERT INTO "armwise_sums" VALUES(4,1,'',1,25,25,25,0,0,21.0,21.0,1.0,0,0.0,0.0,0,0.0,0.0);
CREATE TABLE armwise_terms (
        experiment INTEGER NOT NULL, segment TEXT  NOT NULL, period INTEGER NOT NULL,
        eligible TEXT  NOT NULL, arm INTEGER NOT NULL, term TEXT  NOT NULL,
        value DOUBLE PRECISION NOT NULL, late DOUBLE PRECISION NOT NULL, inferred DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (experiment, segment, period, eligible, arm, term)) WITHOUT ROWID;
CREATE TABLE armwise_units (
        experiment INTEGER NOT NULL, unit TEXT  NOT NULL, decision BIGINT, linked_to TEXT,
        shelf INTEGER NOT NULL, forced INTEGER, left_out DOUBLE PRECISION, CONSTRAINT armwise_units_key PRIMARY KEY (shelf, unit, experiment)) WITHOUT ROWID;
INSERT INTO "armwise_units" VALUES(1,'0',1,'user',1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'1',2,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'10',11,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'11',12,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'12',13,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'13',14,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'14',15,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'2',3,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'3',4,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'4',5,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'5',6,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'6',7,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'7',8,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'8',9,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'9',10,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(1,'user',1,NULL,1,NULL,NULL);
INSERT INTO "armwise_units" VALUES(2,'phone',2,'user',2,NULL,NULL);
INSERT INTO "armwise_units" VALUES(2,'user',1,NULL,2,NULL,NULL);
INSERT INTO "armwise_units" VALUES(3,'user',NULL,NULL,3,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'0',1,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'1',2,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'10',11,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'11',12,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'12',13,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'13',14,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'14',15,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'15',16,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'16',17,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'17',18,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'18',19,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'19',20,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'2',3,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'20',21,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'21',22,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'22',23,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'23',24,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'24',25,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'25',26,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'26',27,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'27',28,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'28',29,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'29',30,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'3',4,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'30',31,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'31',32,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'32',33,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'33',34,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'34',35,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'35',36,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'36',37,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'37',38,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'38',39,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'39',40,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'4',5,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'40',41,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'41',42,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'42',43,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'43',44,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'44',45,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'5',6,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'6',7,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'7',8,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'8',9,NULL,4,NULL,NULL);
INSERT INTO "armwise_units" VALUES(4,'9',10,NULL,4,NULL,NULL);
CREATE INDEX armwise_rolled_out ON armwise_experiments (name) WHERE json_extract(settings, '$.rolled_out') IS NOT NULL;
CREATE INDEX armwise_forced ON armwise_units (experiment) WHERE forced IS NOT NULL;
CREATE INDEX armwise_links ON armwise_units (linked_to, experiment) WHERE linked_to IS NOT NULL;
COMMIT;
