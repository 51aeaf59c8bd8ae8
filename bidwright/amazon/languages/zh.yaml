# Simplified Chinese, in the format of a user's alias file.
headers:
  Sponsored Products Campaigns: 商品推广活动
  Informational only: 仅供参考
  Product: 产品
  Entity: 实体层级
  Operation: 操作
  Campaign ID: 广告活动编号
  Ad Group ID: 广告组编号
  Portfolio ID: 广告组合编号
  Ad ID: 广告编号
  Keyword ID: 关键词编号
  Product Targeting ID: 商品投放 ID
  Campaign Name: 广告活动名称
  Ad Group Name: 广告组名称
  Portfolio Name: 广告组合名称
  Start Date: 开始日期
  End Date: 结束日期
  Start Time: 开始时间
  Date: 日期
  Date range: 日期范围
  State: 状态
  Campaign State: 广告活动状态
  Ad Group State: 广告组状态
  Daily Budget: 每日预算
  Eligibility Status: 资格状态
  Ad Group Default Bid: 广告组默认竞价
  Bid: 竞价
  Keyword Text: 关键词文本
  Match Type: 匹配类型
  Bidding Strategy: [竞价方案, 竞价策略]
  Placement: [广告位, 放置]
  Percentage: 百分比
  Product Targeting Expression: 拓展商品投放编号
  Impressions: 展示量
  Clicks: 点击量
  Spend: 花费
  Total cost: 总成本
  Sales: [销量, 销售额]
  Orders: 订单数量
  Purchases: 购买量
  Units: 商品数量
  7 Day Total Sales: 7天总销售额
  7 Day Total Orders: 7天总订单数
  7 Day Total Units: 7天总销售量
  Currency: [货币, 预算货币]
  Country: 国家/地区
  Targeting: 投放
  Customer Search Term: [客户搜索词, 顾客搜索词, 搜索词]
  Advertised SKU: 广告SKU
  Advertised ASIN: 广告ASIN
  (Child) ASIN: （子）ASIN
  Title: [标题, 商品名称]
  Price: 价格
  Units Ordered: 已订购商品数量
  Ordered Product Sales: 已订购商品销售额
  Total Order Items: 订单商品总数
values:
  Sponsored Products: 商品推广
  Campaign: 广告活动
  Ad Group: 广告组
  Product Ad: 商品广告
  Keyword: 关键词
  Product Targeting: [商品定向, 商品投放]
  Bidding Adjustment: 竞价调整
  Negative Keyword: 否定关键词
  Campaign Negative Keyword: 广告活动否定关键词
  Negative Product Targeting: [否定商品定向, 否定商品投放]
  Create: 创建
  Update: 更新
  Archive: 存档
  enabled: [已启用, 启用]
  paused: [已暂停, 暂停]
  archived: [已存档, 已归档]
  Ineligible: 不符合条件
  Exact: [精准, 精准匹配, 精确]
  Phrase: [词组, 词组匹配]
  Broad: [广泛, 广泛匹配]
  Negative Exact: [否定精准匹配, 否定精准]
  Negative Phrase: [否定词组, 否定词组匹配]
  Dynamic bids - down only: [动态竞价 - 仅降低, 动态竞价 - 只降低]
  Dynamic bids - up and down: 动态竞价 - 提高和降低
  Fixed bid: 固定竞价
  Placement Top: [广告位：搜索结果首页首位, 搜索结果顶部（首页）]
  Placement Rest Of Search: [广告位：搜索结果的其余位置, 搜索结果的其余位置]
  Placement Product Page: [广告位：商品页面, 商品页面]
  Placement Amazon Business: 广告位：亚马逊企业购
  United States: 美国
  Canada: 加拿大
  United Kingdom: 英国
  Germany: 德国
  France: 法国
  Italy: 意大利
  Spain: 西班牙
