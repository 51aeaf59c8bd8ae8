# Japanese, in the format of a user's alias file.
headers:
  Sponsored Products Campaigns: スポンサープロダクト広告キャンペーン
  Informational only: 情報提供のみ
  Product: プロダクト
  Entity: エンティティ
  Operation: 操作
  Campaign ID: キャンペーンID
  Ad Group ID: 広告グループID
  Portfolio ID: ポートフォリオID
  Ad ID: 広告ID
  Keyword ID: キーワードID
  Product Targeting ID: 商品ターゲティングID
  Campaign Name: キャンペーン名
  Ad Group Name: 広告グループ名
  Portfolio Name: ポートフォリオ名
  Start Date: 開始日
  End Date: 終了日
  Start Time: 開始時間
  Date: 日付
  State: ステータス
  Campaign State: キャンペーンのステータス
  Ad Group State: 広告グループのステータス
  Daily Budget: 1日の予算
  Ad Group Default Bid: 広告グループの入札額の初期値
  Bid: 入札額
  Keyword Text: キーワードテキスト
  Match Type: マッチタイプ
  Bidding Strategy: 入札戦略
  Placement: 掲載枠
  Percentage: 割合
  Product Targeting Expression: 商品ターゲティング式
  Impressions: [インプレッション数, インプレッション]
  Clicks: [クリック数, クリック]
  Spend: [支出, 費用]
  Sales: 売上
  Orders: [注文, 注文数]
  Units: 商品点数
  7 Day Total Sales: [広告がクリックされてから7日間の総売上高, 7日間の総売上高]
  7 Day Total Orders: [広告がクリックされてから7日間の合計注文数, 7日間の総注文数]
  7 Day Total Units: 広告がクリックされてから7日間の合計販売数
  Currency: 通貨
  Country: 国
  Targeting: ターゲティング
  Customer Search Term: [カスタマーの検索キーワード, カスタマーの検索用語, 検索用語]
  Advertised SKU: 広告対象SKU
  Advertised ASIN: 広告対象ASIN
  (Child) ASIN: （子）ASIN
  Title: [タイトル, 商品名]
  Seller SKU: 出品者SKU
  Price: 価格
  Units Ordered: 注文された商品点数
  Ordered Product Sales: [注文商品売上, 注文商品の売上額]
  Total Order Items: 注文品目総数
values:
  Sponsored Products: [スポンサープロダクト広告, スポンサープロダクト]
  Campaign: キャンペーン
  Ad Group: 広告グループ
  Product Ad: プロダクト広告
  Keyword: キーワード
  Product Targeting: 商品ターゲティング
  Bidding Adjustment: [入札調整, 入札額の調整]
  Negative Keyword: 除外キーワード
  Campaign Negative Keyword: キャンペーンの除外キーワード
  Negative Product Targeting: 除外商品ターゲティング
  Create: 作成
  Update: 更新
  Archive: 非表示にする
  enabled: 有効
  paused: [一時停止, 一時停止中]
  archived: [アーカイブ済み, 非表示]
  Exact: 完全一致
  Phrase: フレーズ一致
  Broad: 部分一致
  Negative Exact: [除外する完全一致, 除外完全一致]
  Negative Phrase: [除外するフレーズ一致, 除外フレーズ一致]
  Dynamic bids - down only: 動的な入札 - ダウンのみ
  Dynamic bids - up and down: 動的な入札 - アップとダウン
  Fixed bid: [固定額入札, 固定入札]
  Placement Top: 掲載枠のトップ
  Placement Rest Of Search: [掲載枠のその他の検索結果, その他の検索結果]
  Placement Product Page: [掲載枠の商品ページ, 商品ページ]
  Japan: 日本
